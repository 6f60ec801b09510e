#include "judge/restart_notes.hpp"

#include <algorithm>

#include "sparkops/base/format.hpp"

namespace sparkops::judge {
namespace {

/// As far as the spec tells. Only a rollout looks at quotas, claims and policies.
bool has_gap(const Reconciliation& reconciliation) {
  if (const model::ByController* controller = reconciliation.controller()) return !controller->overlaps;
  const model::Handover* handover = reconciliation.workload->handover();
  return handover == nullptr || !handover->why_only_one().empty() ||
         json::boolean(reconciliation.desired.server().pod, "spec.hostNetwork").value_or(false);
}

}  // namespace

void add_restart_notes(Reconciliation& reconciliation) {
  std::vector<model::Note>& notes = reconciliation.plan.notes;
  std::ranges::transform(reconciliation.assessment.restart_warnings, std::back_inserter(notes), model::warning);
  if (reconciliation.assessment.should_serve() && has_gap(reconciliation))
    notes.push_back(model::warning(fmt::format("there will be a gap: no {} answers until the new one has started",
                                               reconciliation.servers().name)));
}

}  // namespace sparkops::judge
