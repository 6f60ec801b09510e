#pragma once

#include "sparkops/cluster/session.hpp"
#include "sparkops/judge/reconcile.hpp"
#include "sparkops/route/proof.hpp"

namespace sparkops::expose {

/// How long a controller in the cluster gets to apply a route.
inline constexpr Duration time_for_controller = std::chrono::seconds(20);

/// The smaller of the two, where a timeout of zero means no limit.
inline Duration capped(Duration timeout, Duration limit) {
  return timeout > Duration::zero() ? std::min(timeout, limit) : limit;
}

using route::Hop;
using route::Proof;
using route::ProvenAddress;
using route::Verdict;

/// Calls the endpoint through its route: once, or until the controller has had its time, within `timeout`. Zero is no
/// limit. The address that comes back is the one that clients are redirected to.
ProvenAddress prove(const cluster::Session& session, const judge::Reconciliation& reconciliation,
                    route::Address address, std::optional<Duration> timeout = {});

}  // namespace sparkops::expose
