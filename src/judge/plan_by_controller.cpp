#include "judge/plan_by_controller.hpp"

#include <algorithm>
#include <span>

#include "judge/restart_notes.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/drift/references.hpp"

namespace sparkops::judge {
namespace {

/// Adds a step for each pod that the controller will replace. If the spec is already stored, the step is held back,
/// since the controller is at work and nothing is left to try or to drain.
void add_controllers_replacements(Reconciliation& reconciliation) {
  const model::ByController& controller = *reconciliation.controller();
  const std::string replaced = reconciliation.resource->kind->info().operator_name + " has replaced it";
  for (const JudgedSet& set : reconciliation.sets) {
    for (const JudgedPod& judged : set.pods) {
      const api::Pod& pod = *judged.pod;
      if (!judged.stale() || pod.meta.deleting || (pod.finished() && set.role != model::Role::Server)) continue;
      reconciliation.plan.verdict = model::Verdict::Differs;
      reconciliation.plan.steps.push_back(
          {.target = pod.ref(),
           .operation = model::Replacement{pod.meta.uid, replaced, controller.overlaps},
           .part = model::Part::Pods,
           .reasons = judged.reasons,
           .disrupts = pod.active(),
           .held_back = controller.renews ? std::nullopt : std::optional("until " + replaced),
           .set = set.name,
           .wave = 1});
    }
  }
}

/// Adds the pods that missed a change to a Secret, a ConfigMap or an image tag, for which no controller restarts them.
/// A change to the ConfigMap with the server's own settings is reported even without --follow-references.
void add_outdated_pods(Reconciliation& reconciliation) {
  const model::Snapshot& snapshot = reconciliation.snapshot();
  if (!reconciliation.assessment.should_serve() || reconciliation.controller()->renews) return;
  const std::string restart = fmt::format("`{}`", reconciliation.plan.resource.command("rollout restart"));
  for (const drift::Outdated& outdated : drift::find_outdated(snapshot)) {
    const bool is_drift = snapshot.follows_references && outdated.kind != drift::Outdated::Kind::Unread;
    const auto is_it = [&](const auto& child) { return child.first.brief() == outdated.name; };
    if (!snapshot.follows_references && std::ranges::none_of(snapshot.children, is_it)) continue;
    const auto has_missed_it = [&](const api::Pod& pod) { return std::ranges::count(outdated.pods, &pod) > 0; };
    const std::vector<model::Doubt> doubts =
        model::doubts_about(reconciliation.assessment.sets, outdated.change(), restart, has_missed_it);
    if (!is_drift) {
      std::ranges::copy(doubts, std::back_inserter(reconciliation.plan.doubts));
      continue;
    }
    for (const model::Doubt& doubt : doubts) {
      for (const std::string& pod : doubt.pods) {
        reconciliation.plan.verdict = model::Verdict::Differs;
        reconciliation.plan.steps.push_back({.target = {api::types::pod, reconciliation.plan.resource.ns, pod},
                                             .operation = model::Replacement(),
                                             .part = model::Part::Pods,
                                             .changes = {doubt.change},
                                             .reasons = {outdated.name + " has changed since it started"},
                                             .held_back = "until " + restart,
                                             .set = doubt.set});
      }
    }
  }
}

/// A held server shows as a difference, and only a rollout lets it go.
void add_held_server(Reconciliation& reconciliation) {
  const std::optional<model::Hold> hold = reconciliation.hold();
  if (!hold) return;
  reconciliation.plan.steps.push_back(
      {.target = {reconciliation.resource->kind->info().held.front(), reconciliation.plan.resource.ns, hold->owner},
       .operation = model::Deletion(),
       .reasons = {"the old server is kept for its work"},
       .held_back = "until a rollout finds it idle"});
}

void add_brake(Reconciliation& reconciliation) {
  if (!reconciliation.is_braked()) return;
  reconciliation.plan.steps.push_back(
      {.target = reconciliation.plan.resource,
       .operation = model::Patch(),
       .reasons = {"a rollout has stopped " + reconciliation.resource->kind->info().operator_name +
                   " from replacing pods"},
       .held_back = "until a rollout goes on"});
}

void add_verdict(Reconciliation& reconciliation) {
  const model::ByController& controller = *reconciliation.controller();
  model::Plan& plan = reconciliation.plan;
  std::ranges::copy(controller.doubts, std::back_inserter(plan.doubts));
  // The kind's own steps are the edits that its controller has not followed.
  if (controller.keeps_older_pods || !reconciliation.assessment.steps.empty()) plan.verdict = model::Verdict::Differs;
  if (plan.verdict == model::Verdict::Same && !plan.doubts.empty()) plan.verdict = model::Verdict::Unknown;
}

model::Refusal lack_of_consent(const Reconciliation& reconciliation, const PlanOptions& options) {
  const api::Ref& resource = reconciliation.plan.resource;
  if (options.restart)
    return {"a job is run again only if you name it", fmt::format("Run `{}`.", resource.command("rollout restart"))};
  return {"storing this spec ends the job's run, and submits it again",
          fmt::format("If you want that, run `{} --rerun` with the same edit.", resource.command("rollout"))};
}

}  // namespace

void plan_by_controller(Reconciliation& reconciliation, const PlanOptions& options) {
  const model::Assessment& assessment = reconciliation.assessment;
  const model::ByController& controller = *assessment.controller();
  model::Plan& plan = reconciliation.plan;

  const auto spec = std::ranges::find(plan.steps, model::Part::Spec, &model::Step::part);
  const bool stores = spec != plan.steps.end();
  for (model::Change& change : stores ? std::span(spec->changes) : std::span<model::Change>()) {
    if (change.field.starts_with("spec.")) change.effect = controller.effect_of(change.field);
  }
  add_brake(reconciliation);
  add_held_server(reconciliation);
  add_controllers_replacements(reconciliation);
  add_outdated_pods(reconciliation);
  add_verdict(reconciliation);
  if (plan.restarts() > 0) add_restart_notes(reconciliation);

  if (options.restart && controller.cannot_restart) plan.refusals.push_back(*controller.cannot_restart);
  if (options.restart && !options.group.empty())
    plan.refusals.push_back({"its pods are only replaced together", "Leave out --group."});
  if (stores && assessment.cannot_replace_any) plan.refusals.push_back(*assessment.cannot_replace_any);
  if (controller.reruns && !options.may_rerun) plan.refusals.push_back(lack_of_consent(reconciliation, options));
  if (!reconciliation.snapshot().pending_spec.is_null())
    std::ranges::copy(reconciliation.routes.login_lapses, std::back_inserter(plan.refusals));
}

}  // namespace sparkops::judge
