#include "rollout/departures.hpp"

#include <algorithm>
#include <limits>

namespace sparkops::rollout {

namespace {

bool renews(const judge::Reconciliation& reconciliation) {
  return reconciliation.controller() != nullptr && reconciliation.controller()->renews;
}

}  // namespace

std::vector<Departure> departures(const judge::Reconciliation& reconciliation) {
  std::vector<Departure> found;
  for (const model::Step& step : reconciliation.plan.steps) {
    if (step.part != model::Part::Pods || step.action() == model::Action::Create || !step.held_back.empty()) continue;
    const judge::JudgedSet* set = reconciliation.set_named(step.set);
    const std::string uid = step.uid();
    const api::Pod* pod = std::ranges::find_if(set->pods, [&](const judge::JudgedPod& judged) {
                            return judged.pod->meta.uid == uid;
                          })->pod;
    const bool is_debris =
        !pod->active() || set->role == model::Role::Executor || reconciliation.assessment.is_started_job();
    if (step.replaces() || set->wanted == nullptr || !is_debris) found.push_back({&step, set, pod});
  }
  return found;
}

int wave_of(const Departure& departure) {
  return departure.set->wanted == nullptr ? std::numeric_limits<int>::max() : departure.step->wave;
}

const api::Pod* replaced_server(const judge::Reconciliation& reconciliation) {
  const api::Pod* server = reconciliation.server();
  const bool is_replaced =
      server != nullptr && std::ranges::any_of(reconciliation.plan.steps, [&](const model::Step& step) {
        return step.replaces() && step.uid() == server->meta.uid;
      });
  return is_replaced && server->phase == api::PodPhase::Running ? server : nullptr;
}

std::set<std::string> changing_sets(const judge::Reconciliation& reconciliation) {
  std::set<std::string> names;
  for (const model::Step& step : reconciliation.plan.steps) {
    if (step.replaces() || (step.part == model::Part::Pods && step.action() == model::Action::Create))
      names.insert(step.set);
  }
  if (!names.contains(reconciliation.servers().name) && !renews(reconciliation)) return names;
  for (const model::PodTemplate& pods : reconciliation.desired.pods) names.insert(pods.set);
  return names;
}

bool is_worth_a_trial(const judge::Reconciliation& reconciliation) {
  if (renews(reconciliation) && reconciliation.snapshot().stored) return true;
  return std::ranges::any_of(departures(reconciliation), [](const Departure& departure) {
    return departure.step->replaces() && departure.pod->phase == api::PodPhase::Running;
  });
}

bool stores_resource(const model::Plan& plan) {
  return std::ranges::any_of(plan.steps, [](const model::Step& step) {
    return step.part == model::Part::Spec && step.action() != model::Action::Delete;
  });
}

bool has_steps_to_take(const model::Plan& plan) {
  return std::ranges::any_of(plan.steps, [](const model::Step& step) { return step.held_back.empty(); });
}

Json with_some_owner(Json pod, const api::Object& resource) {
  if (json::list(pod, "metadata.ownerReferences").empty()) api::set_owner(pod, resource.type, resource.meta);
  return pod;
}

}  // namespace sparkops::rollout
