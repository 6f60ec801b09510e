#include "rollout/plan/departures.hpp"

#include <algorithm>
#include <limits>

namespace sparkops::rollout {
namespace {

bool controller_renews(const judge::Reconciliation& reconciliation) {
  return reconciliation.controller() != nullptr && reconciliation.controller()->renews;
}

}  // namespace

std::vector<Departure> departures(const judge::Reconciliation& reconciliation) {
  std::vector<Departure> found;
  for (const model::Step& step : reconciliation.plan.steps) {
    if (step.part != model::Part::Pods || step.action() == model::Action::Create || step.held_back) continue;
    const judge::JudgedSet& set = *reconciliation.set_named(step.set);
    const bool is_set_removed = set.wanted == nullptr;
    const bool is_surplus = !is_set_removed && !step.replaces();
    const bool holds_no_work = !reconciliation.snapshot().find_pod(step.uid())->active() ||
                               set.role == model::Role::Executor || reconciliation.assessment.is_started_job();
    if (is_surplus && holds_no_work) continue;
    found.push_back({.pod = step.target,
                     .uid = step.uid(),
                     .set = set.name,
                     .role = set.role,
                     .reason = step.reasons.front(),
                     .wave = is_set_removed ? std::numeric_limits<int>::max() : step.wave,
                     .has_successor = step.replaces(),
                     .is_surplus = is_surplus,
                     .surges = step.surges(),
                     .idle_grace = is_set_removed ? std::nullopt : set.wanted->short_grace});
  }
  return found;
}

std::vector<Departure> evictions(const judge::Reconciliation& reconciliation) {
  return reconciliation.controller() != nullptr ? std::vector<Departure>() : departures(reconciliation);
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
  if (!names.contains(reconciliation.servers().name) && !controller_renews(reconciliation)) return names;
  for (const model::PodTemplate& pods : reconciliation.desired.pods) names.insert(pods.set);
  return names;
}

bool is_worth_a_trial(const judge::Reconciliation& reconciliation) {
  if (controller_renews(reconciliation) && reconciliation.snapshot().stored) return true;
  return std::ranges::any_of(reconciliation.plan.steps, [&](const model::Step& step) {
    return step.replaces() && reconciliation.snapshot().find_pod(step.uid())->phase == api::PodPhase::Running;
  });
}

bool is_disruptive(const judge::Reconciliation& reconciliation) {
  return is_worth_a_trial(reconciliation) || !departures(reconciliation).empty();
}

bool stores_resource(const model::Plan& plan) {
  return std::ranges::any_of(plan.steps, [](const model::Step& step) {
    return step.part == model::Part::Spec && step.action() != model::Action::Delete;
  });
}

bool has_steps_to_take(const model::Plan& plan) {
  return std::ranges::any_of(plan.steps, [](const model::Step& step) { return !step.held_back; });
}

bool has_writes(const judge::Reconciliation& reconciliation) {
  return has_steps_to_take(reconciliation.plan) || !reconciliation.assessment.status.is_null() ||
         std::ranges::any_of(reconciliation.routes.shortcuts, &route::Shortcut::is_open);
}

}  // namespace sparkops::rollout
