#pragma once

#include "sparkops/judge/reconcile.hpp"

namespace sparkops::judge {

/// Adds the pods that the controller will replace, and whatever forbids the spec.
void plan_by_controller(Reconciliation& reconciliation, const PlanOptions& options);

}  // namespace sparkops::judge
