#pragma once

#include "sparkops/cluster/session.hpp"
#include "sparkops/judge/reconcile.hpp"

namespace sparkops::expose {

/// Checks the routes that the plan would write against what the plan cannot see: the other routes of the
/// cluster, and the certificates. Throws Fault::Refused.
void check_routes(const cluster::Session& session, const judge::Reconciliation& pass);

}  // namespace sparkops::expose
