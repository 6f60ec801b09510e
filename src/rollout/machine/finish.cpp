// How a run ends, and what it closes on its way out.
#include "rollout/machine/handover.hpp"
#include "rollout/machine/phases.hpp"
#include "rollout/machine/transitions.hpp"
#include "rollout/machine/upkeep.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/judge/queue.hpp"

namespace sparkops::rollout {
namespace {

std::string sentences(std::vector<std::string> parts) {
  std::erase(parts, "");
  return text::join(parts, " ");
}

Error with_hint(const Error& error, std::vector<std::string> hints) {
  return {error.fault(), error.object(), error.cause(), sentences(std::move(hints))};
}

/// It says nothing against the spec, and the next run can go on from here.
bool is_a_break(const Turn& turn, const Error& error) {
  const bool is_held_up =
      std::holds_alternative<phase::HandOver>(turn.state.phase) ||
      (std::holds_alternative<phase::HandBack>(turn.state.phase) && error.fault() == Fault::Refused);
  const bool is_queued = error.fault() == Fault::Timeout && judge::waiting_in_queue(turn.reconciliation()) != nullptr;
  return error.fault() == Fault::Interrupted || error.is_transient() || is_held_up || is_queued;
}

void end_revision(Turn& turn, Ending ending, const std::string& message) {
  std::optional<Chronicle>& revision = turn.journal().revision;
  if (!revision || revision->is_ended) return;
  revision->history.end(ending, message);
  revision->is_ended = true;
  revision->is_saved = !revision->history.is_readable();
  const bool went_well = ending == Ending::Succeeded || ending == Ending::NotAwaited;
  turn.journal().last_word = {
      fmt::format("Rollout{}", name_of(ending)),
      fmt::format("revision {} {}", revision->history.latest(), went_well ? "is rolled out" : "stopped: " + message),
      went_well ? model::Severity::Info : model::Severity::Warning};
}

/// The revision that served until this run, if the run's own change is what failed.
const Revision* fallback_for(Turn& turn, const Error& error) {
  const std::optional<Chronicle>& revision = turn.journal().revision;
  const bool is_under_way = is_transition(name_of(turn.state.phase), phase::RollBack::name);
  if (!revision || !is_under_way || is_a_break(turn, error) || error.fault() == Fault::Conflict ||
      error.fault() == Fault::NotFound || turn.options().plan.restart || turn.options().is_rollback)
    return nullptr;
  if (turn.reconciliation().controller() != nullptr && turn.reconciliation().assessment.lifecycle)
    return nullptr;  // It would run the job again.
  return revision->history.left_behind(turn.reconciliation().desired);
}

/// Ends the trials and an idle stand-in, closes the shortcuts and saves the history. True when that is done, or past
/// doing.
bool has_closed(Turn& turn, Duration patience) {
  Journal& journal = turn.journal();
  const bool lacks_history = journal.revision && !journal.revision->is_saved;
  const bool has_chores = journal.ledger.has_trials || journal.ledger.has_idle_stand_in ||
                          !journal.ledger.open_shortcuts.empty() || lacks_history;
  const bool is_late = patience > Duration::zero() && turn.since(turn.state.entered) >= patience;
  if (turn.seen.lease == bookkeeping::Tenure::Lost || turn.seen.lease == bookkeeping::Tenure::NotHeld) return true;
  if (is_late) {
    if (journal.ledger.has_trials)
      turn.say(Tone::Note, "the trial could not be deleted; Kubernetes removes it within a minute");
    if (journal.ledger.has_idle_stand_in)
      turn.say(Tone::Note, "the stand-in could not be deleted; the next rollout does that");
    return true;
  }
  if (!turn.holds_lease() || turn.now < turn.state.wait.retry) {
    turn.wait_for("the API server, to tidy up");
    return false;
  }
  if (journal.ledger.has_trials) turn.act(act::EndTrials{});
  if (journal.ledger.has_idle_stand_in) remove_idle_stand_in(turn);
  close_shortcuts(turn);
  if (lacks_history) turn.act(act::SaveHistory{journal.revision->history});
  if (has_chores) return false;
  if (auto last_word = std::exchange(journal.last_word, std::nullopt)) turn.act(std::move(*last_word));
  const bool stays = turn.state.lens.trials == Lens::Trials::StandIn && journal.ledger.removed_stand_ins.empty();
  return stays || turn.seen.trial_pods.empty() || turn.since(turn.state.entered) >= trial_life_without_us;
}

/// A run that has failed does not keep the user waiting for long.
Duration brief_patience(const Turn& turn) {
  constexpr Duration longest = std::chrono::seconds(20);
  const Duration timeout = turn.state.settings.timeout;
  return timeout == Duration::zero() ? longest : std::clamp(timeout, longest / 2, longest);
}

}  // namespace

void settle_or_conclude(Turn& turn) {
  const Journal& journal = turn.journal();
  const bool settles = journal.revision && turn.options().settle > Duration::zero() &&
                       !journal.ledger.deleted_resource && turn.reconciliation().assessment.should_serve();
  if (settles && !std::holds_alternative<phase::Settle>(turn.state.phase)) return turn.go(phase::Settle{});
  if (!journal.revision && !journal.ledger.changed_something) return finish(turn, Outcome::Unchanged, "nothing to do");
  if (!turn.options().wait) return finish(turn, Outcome::Applied, "applied; not waiting for it");
  finish(
      turn, Outcome::RolledOut,
      journal.revision ? fmt::format("revision {} is rolled out", journal.revision->history.latest()) : "up to date");
}

void finish(Turn& turn, Outcome outcome, std::string message) {
  const judge::Reconciliation& reconciliation = turn.reconciliation();
  const Journal& journal = turn.journal();
  end_revision(turn, turn.options().wait ? Ending::Succeeded : Ending::NotAwaited, "");
  if (const auto& first = turn.state.rolled_back_from) {
    return turn.go(phase::Failed{{Fault::Failed, reconciliation.plan.resource.str(),
                                  fmt::format("the rollout failed, and revision {} is back: {}",
                                              turn.state.lens.undo.value().number, first->cause())}});
  }
  turn.go(phase::Done{{.resource = reconciliation.plan.resource,
                       .outcome = outcome,
                       .message = std::move(message),
                       .revision = journal.revision ? journal.revision->history.latest() : journal.latest_revision,
                       .plan = journal.approval.plan,
                       .state = judge::standing_of(reconciliation).state,
                       .stale_pods = static_cast<int>(reconciliation.plan.restarts()),
                       .addresses = reconciliation.routes.addresses,
                       .withheld = reconciliation.plan.withheld,
                       .has_settled = std::holds_alternative<phase::Settle>(turn.state.phase)}});
}

void stop(Turn& turn, const Error& error) {
  const Phase& phase = turn.state.phase;
  Journal& journal = turn.journal();
  journal.owes_server = false;
  // The first error is the one to tell.
  if (std::holds_alternative<phase::Refused>(phase) || std::holds_alternative<phase::Failed>(phase)) return;
  if (is_transition(name_of(phase), phase::Refused::name) && !journal.has_witness && !turn.state.rolled_back_from) {
    const bool had_begun = !std::holds_alternative<phase::Lock>(phase) && !turn.options().dry_run;
    if (had_begun && turn.reconciliation().snapshot().stored)
      journal.last_word = {"RolloutRefused", error.cause(), model::Severity::Warning};
    return turn.go(phase::Refused{
        with_hint(error, {had_begun ? "The running pods and the stored spec are untouched." : "", error.hint()})});
  }
  // A resource that is gone, or was never stored, has no history.
  if (error.fault() == Fault::NotFound || !(turn.reconciliation().snapshot().stored || journal.ledger.stored_spec))
    journal.revision.reset();
  const Revision* fallback = fallback_for(turn, error);
  end_revision(turn, is_a_break(turn, error) ? Ending::Interrupted : Ending::Failed, error.cause());
  const Ledger& ledger = journal.ledger;
  const api::Ref resource = turn.resource().ref();
  const api::Pod* stand_in = turn.reconciliation().snapshot().stand_in.serving();
  const Error told =
      with_hint(error, {error.hint(), ledger.stored_spec ? "The new spec is stored." : "",
                        stand_in != nullptr ? "The stand-in " + stand_in->ref().brief() + " serves." : "",
                        ledger.planned_evictions == 0 ? ""
                                                      : fmt::format("{} of {} had been evicted.", ledger.evictions,
                                                                    text::count(ledger.planned_evictions, "pod")),
                        is_a_break(turn, error) ? "`" + resource.command("rollout") + "` finishes the job." : "",
                        fallback != nullptr ? "`" + resource.command("rollout undo") + "` goes back." : ""});
  const bool goes_back = turn.options().rollback_on_failure.value_or(journal.is_broken && ledger.stored_spec);
  if (fallback == nullptr || !goes_back) return turn.go(phase::Failed{told});
  turn.say(Tone::Failure, error.what());
  turn.say(Tone::Action, fmt::format("rolling back to revision {}", fallback->number));
  turn.go(phase::RollBack{error, *fallback});
}

void fail(Turn& turn, bool is_broken, const Error& error) {
  if (is_broken) turn.journal().is_broken = true;
  throw Error(error);
}

void take_turn(Turn& turn, phase::RollBack& rollback) {
  if (!has_closed(turn, Duration::zero())) return;
  State& state = turn.state;
  // The revision before has served, so it needs no trial.
  state.options = {.plan = {.group = state.options.plan.group,
                            .max_unavailable = state.options.plan.max_unavailable,
                            .max_surge = state.options.plan.max_surge},
                   .mode = state.options.mode,
                   .preflight = Preflight::None,
                   .force = state.options.force,
                   .disable_eviction = state.options.disable_eviction,
                   .end_actors = state.options.end_actors,
                   .restore_serve = state.options.restore_serve,
                   .is_rollback = true};
  // No stand-in is a reason to keep a server that has failed.
  if (state.settings.strategy == cluster::Strategy::Handover)
    state.settings.strategy = cluster::Strategy::PreferHandover;
  state.lens = {
      .looks = state.lens.looks + 1, .plan = state.options.plan, .mode = state.options.mode, .undo = rollback.target};
  state.rolled_back_from = rollback.error;
  state.journal = {};
  turn.go(phase::Check{});
}

void take_turn(Turn& turn, phase::Done& /*done*/) {
  if (!has_closed(turn, turn.state.settings.timeout)) return;
  const std::optional<Chronicle>& revision = turn.journal().revision;
  if (revision && !revision->is_saved)
    throw Error(Fault::Unavailable, turn.resource().ref().str(),
                "it is rolled out, and the history could not be told so");
  turn.state.is_over = true;
}

void take_turn(Turn& turn, phase::Refused& /*refused*/) {
  turn.state.is_over = has_closed(turn, brief_patience(turn));
}

void take_turn(Turn& turn, phase::Failed& /*failed*/) {
  turn.state.is_over = has_closed(turn, brief_patience(turn));
}

}  // namespace sparkops::rollout
