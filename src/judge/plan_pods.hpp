#pragma once

#include "sparkops/judge/reconcile.hpp"

namespace sparkops::judge {

/// Adds the steps for the judged pods to the plan, in waves, with whatever forbids them.
void plan_pods(Reconciliation& reconciliation, const PlanOptions& options);

}  // namespace sparkops::judge
