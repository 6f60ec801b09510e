#pragma once

#include "sparkops/engine/reconcile.hpp"

namespace sparkops::engine {

/// Decides which pods are stale, from their stamps and the kind's comparison, and notes what cannot be judged.
/// `stored` is the same resource without its pending spec, where it has one.
std::vector<JudgedSet> judge_pods(const Reconciliation& pass, const Reconciliation* stored, const PlanOptions& options,
                                  std::vector<model::Note>& notes);

}  // namespace sparkops::engine
