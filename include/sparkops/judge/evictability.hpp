#pragma once

#include "sparkops/judge/reconcile.hpp"

namespace sparkops::judge {

/// How others may take a running server away with no drain, and what would prevent it. `budgets` may be of any
/// namespace.
std::vector<model::Refusal> unwarned_evictions(const Reconciliation& reconciliation,
                                               const std::vector<api::Object>& budgets);

}  // namespace sparkops::judge
