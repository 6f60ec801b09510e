#pragma once

#include "sparkops/judge/reconcile.hpp"

namespace sparkops::judge {

/// The ways in which a node upgrade or an autoscaler could evict the server with no drain, each with its remedy.
/// `budgets` are PodDisruptionBudgets of any namespace.
std::vector<model::Refusal> unwarned_evictions(const Reconciliation& reconciliation,
                                               const std::vector<api::Object>& budgets);

}  // namespace sparkops::judge
