#pragma once

#include "sparkops/cluster/session.hpp"
#include "sparkops/judge/reconcile.hpp"

namespace sparkops::expose {

/// Checks the routes that the plan would write against what the plan cannot see: the other routes of the
/// cluster, and the certificates. Throws Fault::Refused.
void check_routes(const cluster::Session& session, const judge::Reconciliation& reconciliation);
/// bookkeeping::apply_step, but a route is deleted again where another got its address meanwhile. That throws
/// Fault::Refused.
void take_step(const cluster::Session& session, const api::Object& resource, const model::Step& step);
/// For each route of ours that shares its address with an older route: the uid of its resource, and the clash.
std::multimap<std::string, model::Refusal> shared_addresses(kube::Client& client, const std::string& ns);

}  // namespace sparkops::expose
