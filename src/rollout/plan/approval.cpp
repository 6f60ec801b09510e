#include "rollout/plan/approval.hpp"

#include <algorithm>

#include "rollout/plan/departures.hpp"
#include "sparkops/api/names.hpp"

namespace sparkops::rollout {
namespace {

/// The differences by which every pod of a set shows that it was made before the spec's last edit.
std::set<std::string> edits_in(const judge::JudgedSet& set, Time spec_written) {
  std::set<std::string> edits;
  const auto stale = std::ranges::find_if(set.pods, &judge::JudgedPod::stale);
  if (stale == set.pods.end()) return edits;
  for (const drift::Finding& finding : stale->findings) {
    if (finding.verdict == model::Verdict::Differs && finding.cause != model::Cause::OutsideSpec &&
        stale->pod->meta.created < spec_written)
      edits.insert(finding.identity);
  }
  for (const model::Difference& difference : stale->member->differences) {
    if (stale->pod->meta.annotation(api::keys::restart).ends_with(" " + difference.change.field))
      edits.insert(difference.identity);
  }
  return edits;
}

}  // namespace

Approval approval_of(const View& view) {
  constexpr std::chrono::minutes longest_lag(2);  // Of an operator's watch.
  const judge::Reconciliation& current = view.reconciliation;
  const model::Snapshot& snapshot = current.snapshot();
  const auto& lifecycle = current.assessment.lifecycle;
  const model::ByController* controller = current.controller();
  Approval approval{.plan = current.plan,
                    .fingerprint = view.fingerprint,
                    .latest_revision = view.history.latest(),
                    .ended_run = controller != nullptr && controller->reruns ? controller->run : "",
                    .has_departures = !departures(current).empty(),
                    .makes_server = changing_sets(current).contains(current.servers().name),
                    .had_ended = lifecycle && lifecycle->progress > model::Progress::Running,
                    .is_left_to_operator = current.operator_replaces()};
  for (const api::Pod& pod : snapshot.pods) {
    approval.old_pods.insert(pod.meta.uid);
    if (pod.finished()) approval.finished_pods.insert(pod.meta.uid);
  }
  const Time spec_written = stores_resource(current.plan) ? snapshot.now : snapshot.wanted.meta.spec_written();
  for (const judge::JudgedSet& set : current.sets) {
    if (snapshot.now - spec_written < longest_lag && snapshot.mode == model::OperatorMode::Present)
      approval.fresh_edits[set.name] = edits_in(set, spec_written);
    for (const judge::JudgedPod& judged : set.pods) {
      if (!judged.stale() && !judged.member->differences.empty()) approval.cleared.insert(judged.pod->meta.uid);
    }
  }
  return approval;
}

int Scope::staying_count(const judge::JudgedSet& set) const {
  return static_cast<int>(std::ranges::count_if(
      set.pods, [&](const judge::JudgedPod& judged) { return judged.counts() && !is_leaving(*judged.pod); }));
}

Scope scope_of(const judge::Reconciliation& reconciliation) {
  Scope scope;
  const bool is_left_to_operator = reconciliation.operator_replaces();
  for (const model::Step& step : reconciliation.plan.steps) {
    if (step.part == model::Part::Pods && step.held_back) scope.spared.insert(step.uid());
    // A controller says itself when it is done, and may keep its old pods for a while after that.
    if (is_left_to_operator && step.replaces())
      (reconciliation.controller() != nullptr ? scope.spared : scope.leaving).insert(step.uid());
  }
  return scope;
}

}  // namespace sparkops::rollout
