#pragma once

#include "sparkops/judge/reconcile.hpp"

namespace sparkops::judge {

/// Decides which pods are stale, from their stamps, their differences and the witnesses.
/// `stored` is the same resource without its pending spec, where it has one.
std::vector<JudgedSet> judge_pods(const Reconciliation& reconciliation, const Reconciliation* stored,
                                  const PlanOptions& options);

}  // namespace sparkops::judge
