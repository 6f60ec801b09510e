#include <algorithm>

#include "rollout/machine/losses.hpp"
#include "rollout/machine/phases.hpp"
#include "rollout/machine/work.hpp"
#include "sparkops/api/names.hpp"
#include "sparkops/judge/overlay.hpp"

namespace sparkops::rollout {
namespace {

/// So that a run which is killed from here on leaves pods that the next run knows to be stale.
void mark_old_pods(Turn& turn) {
  const judge::PlanOptions& options = turn.options().plan;
  if (!turn.reconciliation().assessment.should_serve() || turn.reconciliation().controller() != nullptr) return;
  for (const judge::JudgedSet& set : turn.reconciliation().sets) {
    const bool restarts = options.restart && set.role != model::Role::Executor && set.wanted != nullptr &&
                          (options.group.empty() || options.group == set.name);
    for (const judge::JudgedPod& judged : set.pods) {
      const api::Pod& pod = *judged.pod;
      if (!pod.active() || turn.ledger().marked.contains(pod.meta.uid)) continue;
      StringMap annotations;
      // Once the spec is stored, the generation no longer speaks for a pod that stays.
      const bool needs_stamp =
          judged.stale() || (judged.verdict == model::Verdict::Same && !judged.member->differences.empty());
      if (judged.earned && needs_stamp) annotations[api::keys::stamp] = judged.earned->encode();
      if (restarts) {
        annotations[api::keys::restart] = format_time(turn.now);
        turn.state.lens.plan.marked.insert(pod.meta.uid);
      }
      if (!annotations.empty())
        turn.act(act::Annotate{pod.ref(), pod.meta.uid, std::move(annotations), act::Annotate::Purpose::Mark});
    }
  }
}

bool is_a_revision(Turn& turn) {
  const judge::Reconciliation& reconciliation = turn.reconciliation();
  return reconciliation.plan.restarts() > 0 || turn.journal().approval.makes_server ||
         !reconciliation.snapshot().pending_spec.is_null() || has_revision_to_settle(turn);
}

void begin_revision(Turn& turn, const std::string& user) {
  const View& view = *turn.seen.view;
  History history = view.history;
  if (view.reconciliation.snapshot().stored) {
    const judge::Resource stored = judge::as_stored(view.intent.resource);
    try {
      history.note_running(judge::reconcile(stored));
    } catch (const Error& error) {
      turn.say(Tone::Note, "what runs now is not kept in the history: " + error.cause());
    }
  }
  history.begin(view.reconciliation, cause_of(view.intent, view.reconciliation.plan), user);
  history.trim(turn.state.settings.history_length);
  // A new resource cannot own a Secret yet.
  const bool must_wait = !history.is_readable() || !view.reconciliation.snapshot().stored;
  if (must_wait) history.read_at.reset();
  turn.journal().revision = {
      .history = std::move(history), .is_saved = must_wait, .resumes = view.history.is_unfinished()};
}

/// What shows in every pod of a set that it was made before the spec's last edit.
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

bool has_revision_to_settle(const Turn& turn) {
  const History& history = turn.seen.view->history;
  const bool has_failed = !history.revisions().empty() && history.revisions().back().ending == Ending::Failed;
  return history.is_unfinished() || (has_failed && turn.options().rollback_on_failure == true);
}

void approve(Turn& turn) {
  constexpr std::chrono::minutes longest_lag(2);  // Of an operator's watch.
  const judge::Reconciliation& reconciliation = turn.reconciliation();
  const model::Snapshot& snapshot = reconciliation.snapshot();
  const auto& lifecycle = reconciliation.assessment.lifecycle;
  Approval approval{.plan = reconciliation.plan,
                    .fingerprint = turn.seen.view->fingerprint,
                    .has_departures = !departures(reconciliation).empty(),
                    .makes_server = changing_sets(reconciliation).contains(reconciliation.servers().name),
                    .stores = stores_resource(reconciliation.plan),
                    .had_ended = lifecycle && lifecycle->progress > model::Progress::Running,
                    .left_to_operator = reconciliation.operator_replaces()};
  if (const auto* delegation = reconciliation.controller(); delegation != nullptr && delegation->reruns)
    approval.ended_run = delegation->run;
  for (const api::Pod& pod : snapshot.pods) {
    approval.old_pods.insert(pod.meta.uid);
    if (pod.finished()) approval.long_finished.insert(pod.meta.uid);
  }
  Lens& lens = turn.state.lens;
  const Time spec_written = approval.stores ? snapshot.now : snapshot.wanted.meta.spec_written();
  const bool is_spec_new = snapshot.now - spec_written < longest_lag;
  for (const judge::JudgedSet& set : reconciliation.sets) {
    if (is_spec_new && snapshot.mode == model::OperatorMode::Present)
      approval.fresh_edits[set.name] = edits_in(set, spec_written);
    for (const judge::JudgedPod& judged : set.pods) {
      if (!judged.stale() && !judged.member->differences.empty()) approval.cleared.insert(judged.pod->meta.uid);
    }
  }
  turn.scope() = {};
  for (const model::Step& step : reconciliation.plan.steps) {
    if (step.part == model::Part::Pods && !step.held_back.empty()) turn.scope().spared.insert(step.uid());
    // A controller says itself when it is done, and may keep its old pods for a while.
    if (approval.left_to_operator && step.replaces())
      (reconciliation.controller() != nullptr ? turn.scope().spared : turn.scope().leaving).insert(step.uid());
  }
  // The evidence of an operator may go with the pods that it made.
  if (snapshot.stored && snapshot.mode == model::OperatorMode::Present) lens.mode = snapshot.mode;
  // A killed run's.
  turn.ledger().open_shortcuts = reconciliation.routes.shortcuts;
  std::erase_if(turn.ledger().open_shortcuts, [](const route::Shortcut& shortcut) { return !shortcut.is_open; });
  turn.vigil().server = reconciliation.server() != nullptr ? reconciliation.server()->meta.uid : "";
  turn.journal().approval = std::move(approval);
}

void watch_approved(Turn& turn) {
  Lens& lens = turn.state.lens;
  lens.plan.restart = false;  // The pods are marked by now.
  lens.plan.cleared = turn.journal().approval.cleared;
  turn.look_again(Lens::Sight::Watched);
}

void take_turn(Turn& turn, phase::Store& store) {
  Journal& journal = turn.journal();
  const bool is_pending = !journal.ledger.stored_spec && stores_resource(turn.reconciliation().plan);
  if (!journal.ledger.stored_spec) {
    refuse_if_planned_so(turn);
    require_approved_spec(turn, "preflight");
    if (!std::exchange(store.is_approved, true) || is_pending) approve(turn);
    if (!has_recorded_losses(turn)) return;
    const std::string* user = is_a_revision(turn) ? turn.learn(ask::User{}, Turn::once) : nullptr;
    // Marks come before the history, which must never tell of a restart that no pod is marked for.
    mark_old_pods(turn);
    if (turn.is_busy()) return;
    if (!journal.revision && user != nullptr) begin_revision(turn, *user);
    if (journal.revision && !journal.revision->is_saved) return turn.act(act::SaveHistory{journal.revision->history});
    // As late as can be, and after the marks: whoever finishes this run then ends the old token's life.
    if (turn.options().rotate_token && !journal.ledger.rotated_token)
      return turn.act(act::RotateToken{turn.reconciliation().endpoints.front().next_login, turn.vigil().server});
  }
  if (is_pending) {
    // An operator may replace pods as soon as it sees the spec.
    if (journal.approval.left_to_operator && !is_drained(turn)) return;
    const bool exists = turn.reconciliation().snapshot().stored.has_value();
    turn.act(act::StoreSpec{});
    return turn.report("SpecStored", (exists ? "updated " : "created ") + turn.resource().ref().brief());
  }
  if (journal.approval.stores) {
    // The answer to our write may have been lost.
    journal.ledger.stored_spec = journal.ledger.changed_something = true;
    if (!store.stored) store.stored = turn.now;
    // The operator must see the new spec before it sees a pod go.
    if (turn.since(*store.stored) < Duration(250)) return;
  }
  if (journal.approval.left_to_operator)
    turn.say(Tone::Note, turn.reconciliation().resource->kind->info().operator_name +
                             " replaces the pods by itself, so none is deleted here");
  watch_approved(turn);
  if (turn.reconciliation().controller() != nullptr) return turn.go(phase::Follow{});
  turn.go(journal.hands_over ? Phase(phase::HandOver{}) : Phase(phase::Replace{}));
}

}  // namespace sparkops::rollout
