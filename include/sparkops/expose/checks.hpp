#pragma once

#include "sparkops/engine/reconcile.hpp"

namespace sparkops::expose {

/// Checks the routes that the plan would write against what the plan cannot see: the other routes of the
/// cluster, and the certificates. Throws Fault::Refused.
void check_routes(const engine::Session& session, const engine::Reconciliation& pass);

}  // namespace sparkops::expose
