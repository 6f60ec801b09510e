#pragma once

#include "sparkops/route/route.hpp"

/// What a call to an address has shown. `expose::prove` makes the call.
namespace sparkops::route {

enum class Verdict { Verified, NotVerified, Broken };
enum class Hop { None, Dns, Certificate, Controller, Service, Pod };

struct Proof {
  Verdict verdict = Verdict::NotVerified;
  Hop hop = Hop::None;  // The hop that is broken.
  std::string detail;
};

struct ProvenAddress {
  route::Address address;
  std::optional<Proof> proof;  // Empty when none was asked for.

  [[nodiscard]] bool broken() const { return proof && proof->verdict == Verdict::Broken; }
  /// Marks the address as broken at its Service, which needs no call. Does nothing for an empty `cause`.
  void break_at_service(const std::string& cause) {
    if (!cause.empty()) proof = {Verdict::Broken, Hop::Service, cause};
  }
};

std::string_view name_of(Verdict verdict);
std::string_view name_of(Hop hop);

}  // namespace sparkops::route
