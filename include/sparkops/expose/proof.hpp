#pragma once

#include "sparkops/cluster/session.hpp"
#include "sparkops/judge/reconcile.hpp"

namespace sparkops::expose {

/// For a controller in the cluster to take a route up.
inline constexpr Duration time_for_controller = std::chrono::seconds(20);

/// A timeout of zero is none.
inline Duration capped(Duration timeout, Duration limit) {
  return timeout > Duration::zero() ? std::min(timeout, limit) : limit;
}

enum class Verdict { Verified, NotVerified, Broken };
enum class Hop { None, Dns, Certificate, Controller, Service, Pod };

struct Proof {
  Verdict verdict = Verdict::NotVerified;
  Hop hop = Hop::None;  // The broken one.
  std::string detail;
};

struct ProvenAddress {
  route::Address address;
  std::optional<Proof> proof;  // Empty when none was asked for.

  [[nodiscard]] bool broken() const { return proof && proof->verdict == Verdict::Broken; }
  /// A dead backend needs no call to show. Does nothing for an empty `cause`.
  void break_at_service(const std::string& cause) {
    if (!cause.empty()) proof = {Verdict::Broken, Hop::Service, cause};
  }
};

std::string_view name_of(Verdict verdict);
std::string_view name_of(Hop hop);

/// Calls the endpoint through its route: once, or until the controller has had its time, within `timeout`. Zero is no
/// limit. The address that comes back is the one that clients are redirected to.
ProvenAddress prove(const cluster::Session& session, const judge::Reconciliation& reconciliation,
                    route::Address address, std::optional<Duration> timeout = {});

}  // namespace sparkops::expose
