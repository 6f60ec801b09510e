#include <algorithm>

#include "rollout/departures.hpp"
#include "rollout/machine/losses.hpp"
#include "rollout/machine/monitor.hpp"
#include "rollout/machine/phases.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/bookkeeping/apply.hpp"

namespace sparkops::rollout {
namespace {

void wait_for_rival(Turn& turn, const std::string& rival) {
  const api::Ref lease{api::types::lease, turn.resource().meta.ns,
                       bookkeeping::bookkeeping_name(turn.resource().ref())};
  const cluster::Settings& settings = turn.state.settings;
  // Long enough for a killed run's Lease to lapse.
  const Duration patience = std::max(settings.timeout, settings.lease.duration * 3 / 2);
  if (settings.timeout > Duration::zero() && turn.since(turn.state.entered) >= patience)
    throw Error(Fault::Timeout, lease.str(),
                fmt::format("is still held by {} after {}", rival, format_duration(patience)),
                "Nothing was changed. Try again later.");
  turn.restart_clock();
  turn.wait_for(fmt::format("the rollout of {}, which holds {}", rival, lease.brief()));
}

bool is_free(Turn& turn, phase::Lock& lock) {
  if (lock.is_free) return true;
  const std::string* rival = turn.learn(ask::Rival{}, turn.state.settings.lease.retry_every, turn.state.entered);
  if (rival == nullptr) return false;
  lock.is_free = rival->empty();
  lock.is_outdated = lock.is_outdated || !lock.is_free;
  if (!lock.is_free) wait_for_rival(turn, *rival);
  return lock.is_free;
}

bool runs_jobs(const judge::Reconciliation& reconciliation) {
  return reconciliation.assessment.type != model::WorkloadType::Server;
}

std::optional<std::string> reason_to_skip(const Turn& turn) {
  if (turn.reconciliation().resource->named) return std::nullopt;
  if (turn.resource().meta.deleting) return "it is being deleted";
  if (turn.reconciliation().resource->lacks_mark && stores_resource(turn.reconciliation().plan)) {
    const model::Refusal why = judge::refusal_to_write(turn.resource().ref());
    return why.cause + ". " + why.hint;
  }
  if (turn.options().plan.restart && runs_jobs(turn.reconciliation())) return "it runs once, and is never restarted";
  return std::nullopt;
}

void take_lease(Turn& turn, phase::Lock& lock) {
  if (turn.reconciliation().plan.restarts() > 0) {
    const bool* may_restart = turn.learn(ask::MayRestart{});
    if (may_restart == nullptr) return;
    if (!*may_restart) return finish(turn, Outcome::Deferred, "this run has made as many restarts as it may");
  }
  if (!passes(turn, Check::Rights, turn.state.entered)) return;
  if (!lock.rival.empty()) wait_for_rival(turn, lock.rival);
  if (!lock.rival.empty() && turn.since(lock.attempted) < turn.state.settings.lease.retry_every) return;
  lock.attempted = turn.now;
  turn.act(act::TakeLease{});
}

void say_plan_notes(Turn& turn) {
  const model::Plan& plan = turn.reconciliation().plan;
  turn.say_notes(turn.seen.view->intent.notes);
  turn.say_notes(plan.notes);
  for (const model::Doubt& doubt : plan.doubts) turn.say_once(Tone::Note, "unknown: " + doubt.str());
  std::set<std::string> held;
  for (const model::Step& step : plan.steps) {
    if (step.part == model::Part::Support && !step.held_back.empty() && step.target.type != api::types::pod)
      turn.say_once(Tone::Warning, fmt::format("{}; it is held back {}", step.reasons.front(), step.held_back));
    if (step.part == model::Part::Pods && !step.held_back.empty() && held.insert(step.set).second)
      turn.say_once(Tone::Note, fmt::format("{} is held back {}: {}", step.set, step.held_back, step.reasons.front()));
  }
}

void finish_or_watch(Turn& turn) {
  approve(turn);
  // How somebody else's job or Deployment fares is no outcome of a run that has changed nothing.
  const bool waits = turn.options().wait && !turn.reconciliation().resource->lacks_mark &&
                     !(turn.reconciliation().controller() != nullptr && runs_jobs(turn.reconciliation()));
  const std::optional<std::string> awaited = waits ? awaited_pods(turn) : std::nullopt;
  if (turn.is_busy()) return;
  if (!awaited) return finish(turn, Outcome::Unchanged, "nothing to do");
  watch_approved(turn);
  turn.go(turn.reconciliation().controller() != nullptr ? Phase(phase::Follow{}) : Phase(phase::Verify{}));
}

}  // namespace

bool has_writes(const judge::Reconciliation& reconciliation) {
  return has_steps_to_take(reconciliation.plan) || !reconciliation.assessment.status.is_null() ||
         reconciliation.snapshot().stand_in.server() != nullptr ||
         std::ranges::any_of(reconciliation.routes.shortcuts, &route::Shortcut::is_open);
}

void refuse_if_planned_so(const Turn& turn) {
  const model::Plan& plan = turn.reconciliation().plan;
  bookkeeping::throw_first(plan.resource, plan.refusals);
  bookkeeping::throw_first(plan.resource, plan.route_refusals);
}

void take_turn(Turn& turn, phase::Lock& lock) {
  const View& view = *turn.seen.view;
  turn.journal().approval.plan = view.reconciliation.plan;
  turn.journal().latest_revision = view.history.latest();
  if (!turn.options().dry_run && !is_free(turn, lock)) return;
  // Another run may have finished between our look and the Lease.
  if (std::exchange(lock.is_outdated, false) || (turn.holds_lease() && view.looked < lock.attempted))
    return turn.look_again(Lens::Sight::Configured);
  if (const auto reason = reason_to_skip(turn)) return finish(turn, Outcome::Skipped, *reason);
  refuse_if_planned_so(turn);

  if (turn.options().dry_run) {
    turn.say_notes(view.intent.notes);
    return turn.go(phase::Check{});
  }
  const bool needs_lease = lock.must_hold || has_writes(view.reconciliation) || has_revision_to_settle(turn) ||
                           (has_losses(turn) && restores(turn));
  if (needs_lease && !turn.holds_lease()) return take_lease(turn, lock);
  say_plan_notes(turn);
  if (turn.holds_lease()) return turn.go(phase::Check{});
  finish_or_watch(turn);
}

}  // namespace sparkops::rollout
