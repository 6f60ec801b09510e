#pragma once

#include "sparkops/engine/reconcile.hpp"

namespace sparkops::engine {

/// Adds the steps for the judged pods to the plan, in waves, with whatever forbids them.
void plan_pods(Reconciliation& pass, const PlanOptions& options);

}  // namespace sparkops::engine
