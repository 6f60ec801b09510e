#include "rollout/departures.hpp"
#include "rollout/machine/handover.hpp"
#include "rollout/machine/losses.hpp"
#include "rollout/machine/phases.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/judge/queue.hpp"

namespace sparkops::rollout {
namespace {

bool needs_trials(const Turn& turn) {
  return turn.options().preflight != Preflight::None && is_worth_a_trial(turn.reconciliation()) &&
         turn.reconciliation().snapshot().may_make_pods();
}

std::vector<Check> checks_for(const Turn& turn) {
  const model::Plan& plan = turn.reconciliation().plan;
  const bool has_preflight = turn.options().preflight != Preflight::None;
  std::vector<Check> checks;
  const auto add_if = [&](bool applies, Check check) {
    if (applies) checks.push_back(check);
  };
  add_if(turn.options().dry_run && has_steps_to_take(plan), Check::Rights);
  add_if(stores_resource(plan), Check::Spec);
  add_if(true, Check::Routes);
  add_if(has_preflight, Check::Objection);
  add_if(has_preflight && plan.restarts() > 0 && !stores_resource(plan), Check::OperatorVerdict);
  add_if(has_preflight, Check::References);
  add_if(has_preflight, Check::Admission);
  add_if(!turn.options().disable_eviction, Check::Budgets);
  add_if(needs_trials(turn), Check::ServiceAccount);
  add_if(turn.options().dry_run && !turn.options().force && !departures(turn.reconciliation()).empty(), Check::Drain);
  return checks;
}

}  // namespace

bool passes(Turn& turn, Check check, Time not_before) {
  const ask::Verdict question{check};
  const Finding* finding = turn.learn(question, Turn::once, not_before);
  if (finding == nullptr) return false;
  for (const std::string& note : finding->notes) turn.say_once(Tone::Note, note);
  if (finding->verdict == Finding::Verdict::Passed) return true;
  const Error& error = finding->error.value();
  if (finding->verdict == Finding::Verdict::Failed) throw Error(error);

  turn.wait_for(fmt::format("an answer on {}: {}", subject_of(check), error.what()));
  if (turn.is_overdue()) {
    const std::string_view flag = override_of(check);
    throw turn.timeout(flag.empty() ? "Try again later." : fmt::format("{} goes on without this check.", flag));
  }
  turn.learn(question, std::chrono::seconds(2));
  return false;
}

bool has_token(Turn& turn) {
  const model::Snapshot& snapshot = turn.reconciliation().snapshot();
  const model::Login& login = turn.reconciliation().endpoints.front().next_login;
  // An operator makes the Secret of a login that nobody asked us for.
  const bool is_ours_to_make = snapshot.mode == model::OperatorMode::Absent || route::may_want_token_login(snapshot);
  if (turn.ledger().has_token || !login.generated || !is_ours_to_make) return true;
  turn.act(act::EnsureToken{login});
  return false;
}

void require_approved_spec(Turn& turn, std::string_view during) {
  // Kueue writes to the pod templates as it stops and admits them.
  if (turn.ledger().stored_spec && turn.reconciliation().resource->kind->info().is_queued_whole &&
      !judge::queue_of(turn.reconciliation()).empty())
    return;
  if (turn.seen.view->fingerprint != turn.journal().approval.fingerprint)
    throw Error(Fault::Conflict, turn.reconciliation().plan.resource.str(),
                fmt::format("someone changed the spec during the {}", during),
                "Run the command again to roll that out.");
}

void try_or_drain(Turn& turn) {
  turn.state.lens.trials = needs_trials(turn) ? Lens::Trials::Jobs : Lens::Trials::Unwatched;
  turn.go(needs_trials(turn) ? Phase(phase::Try{}) : Phase(phase::Drain{}));
}

void take_turn(Turn& turn, phase::Check& /*check*/) {
  const View& view = *turn.seen.view;
  refuse_if_planned_so(turn);
  turn.journal().approval.fingerprint = view.fingerprint;
  turn.state.lens.undo = view.intent.undo;
  for (const Check check : checks_for(turn)) {
    if (!passes(turn, check, turn.state.entered)) return;
  }
  if (!has_chosen_strategy(turn) || !has_named_losses(turn)) return;
  if (turn.options().dry_run)
    return finish(turn, Outcome::DryRun,
                  view.reconciliation.plan.in_sync() ? "nothing to do" : "nothing was changed, and no trial was run");
  if (departures(view.reconciliation).empty() && !is_worth_a_trial(view.reconciliation)) return turn.go(phase::Store{});
  if (!has_token(turn)) return;
  if (!turn.journal().hands_over) return try_or_drain(turn);
  turn.state.lens.trials = Lens::Trials::StandIn;
  turn.go(phase::StandIn{});
}

}  // namespace sparkops::rollout
