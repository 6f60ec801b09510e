// What each action's success or failure means for the run.
#include <algorithm>

#include "rollout/machine/eviction.hpp"
#include "rollout/machine/phases.hpp"
#include "rollout/machine/upkeep.hpp"
#include "sparkops/api/names.hpp"
#include "sparkops/base/match.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::rollout {
namespace {

bool is_any(const Error& error, std::initializer_list<Fault> faults) {
  return std::ranges::find(faults, error.fault()) != faults.end();
}

void note_step(Turn& turn, const model::Step& step) {
  Ledger& ledger = turn.ledger();
  ledger.changed_something = true;
  if (step.part == model::Part::Pods) {
    turn.scope().leaving.insert(step.uid());
    return;
  }
  ledger.steps[step.target] = essence_of(step);
  if (step.part == model::Part::Route) ledger.last_route_step = {step, turn.now};
  if (step.part == model::Part::Spec) ledger.deleted_resource = true;
  if (step.part != model::Part::Spec) turn.look_at_related_objects();
}

void note_annotation(Turn& turn, const act::Annotate& annotate) {
  const bool is_mark = annotate.purpose == act::Annotate::Purpose::Mark;
  (is_mark ? turn.ledger().marked : turn.ledger().stamped).insert(annotate.uid);
}

void note_losses(Turn& turn, const judge::Losses& losses) {
  turn.ledger().losses = losses;
  // The spec is stored over one version of the resource.
  if (std::holds_alternative<phase::Store>(turn.state.phase)) turn.look_again(Lens::Sight::Configured);
  if (auto* restore = std::get_if<phase::Restore>(&turn.state.phase)) restore->is_over = true;
}

void note_success(Turn& turn, const Effect& effect) {
  Ledger& ledger = turn.ledger();
  match(
      effect.action,
      [&](const act::TakeLease&) {
        if (auto* lock = std::get_if<phase::Lock>(&turn.state.phase)) lock->rival = effect.rival;
      },
      [&](const act::EnsureToken&) { ledger.has_token = true; },
      [&](const act::RotateToken&) { ledger.rotated_token = ledger.changed_something = true; },
      [&](const act::StartTrial& start) {
        if (auto* trying = std::get_if<phase::Try>(&turn.state.phase); trying != nullptr && trying->attempt)
          trying->attempt->started.insert(json::text(start.job, "metadata.name"));
      },
      [&](const act::ExtendTrial& extension) {
        auto* trying = std::get_if<phase::Try>(&turn.state.phase);
        if (trying != nullptr && trying->attempt)
          trying->attempt->extended = trying->attempt->began + extension.deadline - trial_life_without_us;
      },
      [&](const act::EndTrials&) {
        ledger.has_trials = false;
        if (auto* trying = std::get_if<phase::Try>(&turn.state.phase)) trying->cleared = turn.now;
      },
      [&](const act::Annotate& annotate) {
        note_annotation(turn, annotate);
        if (!annotate.version.empty()) ledger.unseen[annotate.uid] = {annotate.version, turn.now};
      },
      [&](const act::SaveHistory& save) {
        // It may have been ended since.
        Chronicle& revision = turn.journal().revision.value();
        revision.history.read_at.reset();  // Under the Lease, the Secret is now what we know it to be.
        revision.is_saved = save.history.revisions().back().ending == revision.history.revisions().back().ending;
      },
      [&](const act::StoreSpec&) { ledger.stored_spec = ledger.changed_something = true; },
      [&](const act::WriteStatus& write) {
        const api::Object& written = effect.written.value();
        ledger.changed_something = true;
        ledger.status = {without_update_time(write.status), json::member(written.body, "status")};
        if (written.meta.resource_version != write.version) ledger.unseen[written.meta.uid] = {write.version, turn.now};
      },
      [&](const act::TakeStep& take) { note_step(turn, take.step); },
      [&](const act::Evict& evict) {
        if (evict.way != act::Evict::Way::DryRun) note_eviction(turn, evict.uid, evict.is_replaced_server);
      },
      [&](const act::CreatePod&) {
        ledger.changed_something = true;
        ++ledger.pods_created;
        ledger.unseen[effect.written.value().meta.uid] = {"", turn.now};
        turn.vigil().turned_down.reset();
      },
      [&](const act::SetShortcut& set) {
        if (set.shortcut.is_open) return;
        std::erase_if(ledger.open_shortcuts,
                      [&](const route::Shortcut& open) { return open.service == set.shortcut.service; });
      },
      [&](const act::Reassign& reassign) {
        ledger.changed_something = true;
        ledger.unseen[reassign.uid] = {reassign.version, turn.now};
      },
      [&](const act::RemoveStandIn& removal) {
        ledger.changed_something = true;
        ledger.has_idle_stand_in = false;
        ledger.removed_stand_ins.insert(removal.uid);
      },
      [&](const act::CloseIntake& closing) { ledger.closed_intakes[closing.node.pod] = turn.now; },
      [&](const act::Move& moving) { ledger.moved.insert(moving.move.id); },
      [&](const act::RecordLosses& record) { note_losses(turn, record.losses); },
      [&](const act::Deploy&) {
        ledger.changed_something = true;
        std::get<phase::Restore>(turn.state.phase).deployed = turn.now;
      },
      [](const act::Say&) {}, [](const act::Record&) {}, [](const act::Ask&) {});
}

bool tolerates_status(Turn& turn, const act::WriteStatus& write, const Error& error) {
  if (error.fault() == Fault::Conflict) {
    turn.ledger().unseen[turn.resource().meta.uid] = {write.version, turn.now};
    return true;
  }
  if (turn.reconciliation().assessment.lifecycle || !is_any(error, {Fault::Forbidden, Fault::NotFound})) return false;
  turn.ledger().status_is_forbidden = true;
  turn.say(Tone::Warning, "the status is not written: " + text::cut(error.cause(), ':').first);
  return true;
}

bool tolerates_creation(Turn& turn, const Error& error) {
  constexpr std::chrono::seconds time_to_settle(15);
  std::optional<Time>& turned_down = turn.vigil().turned_down;
  if (!turned_down) turned_down = turn.now;
  // The quota has yet to notice that the old pod is gone.
  if (error.fault() == Fault::OverQuota && turn.since(*turned_down) < time_to_settle) {
    back_off(turn, error);
    return true;
  }
  const bool is_rejected = is_any(error, {Fault::Rejected, Fault::OverQuota});
  if (const Json status = is_rejected ? turn.reconciliation().workload->status_for_rejection(error.cause()) : Json();
      !status.is_null())
    turn.act(act::WriteStatus{status, turn.resource().meta.resource_version});
  return false;
}

/// Someone wrote since our look, or the answer to our own write was lost.
bool looks_again_after_conflict(Turn& turn) {
  constexpr int most_conflicts = 8;
  auto* store = std::get_if<phase::Store>(&turn.state.phase);
  if (store == nullptr || ++store->conflicts == most_conflicts) return false;
  turn.look_again(Lens::Sight::Configured);
  return true;
}

/// For an error that will not pass. True if the run goes on.
bool tolerates(Turn& turn, const Effect& effect, const Error& error) {
  return match(
      effect.action,
      [&](const act::Annotate& annotate) {
        // The pod is gone, or a namesake has its place.
        const bool is_moot = is_any(error, {Fault::NotFound, Fault::Conflict, Fault::Rejected}) ||
                             (annotate.purpose == act::Annotate::Purpose::Stamp && error.fault() == Fault::Forbidden);
        note_annotation(turn, annotate);
        return is_moot && (annotate.purpose == act::Annotate::Purpose::Stamp || error.fault() != Fault::Rejected ||
                           !annotate.annotations.contains(api::keys::restart));
      },
      [&](const act::SaveHistory&) {
        if (error.fault() == Fault::Conflict) {
          turn.journal().revision.reset();
          return looks_again_after_conflict(turn);
        }
        turn.journal().revision.value().is_saved = true;
        if (!is_any(error, {Fault::Forbidden, Fault::Rejected, Fault::OverQuota})) return false;
        turn.say_once(Tone::Warning,
                      "this rollout is not kept in the history, so it cannot be undone: " + error.cause());
        return true;
      },
      // The pod that was to be labelled is gone, or another run has written the route.
      [&](const act::TakeStep& take) {
        const bool is_outdated = take.step.part == model::Part::Route && take.step.action() == model::Action::Update &&
                                 (is_any(error, {Fault::NotFound, Fault::Conflict}) ||
                                  (error.fault() == Fault::Rejected && take.step.target.type == api::types::pod));
        if (!is_outdated) return false;
        back_off(turn, error);
        turn.look_at_related_objects();
        return true;
      },
      [&](const act::StoreSpec&) { return error.fault() == Fault::Conflict && looks_again_after_conflict(turn); },
      [&](const act::WriteStatus& write) { return tolerates_status(turn, write, error); },
      [&](const act::CreatePod&) { return tolerates_creation(turn, error); },
      // The Job's deadline has passed, which the phase sees by itself.
      [&](const act::ExtendTrial&) {
        if (error.fault() == Fault::NotFound) back_off(turn, error);
        return error.fault() == Fault::NotFound;
      },
      [&](const act::EndTrials&) {
        turn.ledger().has_trials = false;
        return false;
      },
      [&](const act::RemoveStandIn&) {
        turn.ledger().has_idle_stand_in = false;
        return false;
      },
      // The pod is gone, which the next look shows.
      [&](const act::Reassign&) {
        if (error.fault() == Fault::NotFound) back_off(turn, error);
        return error.fault() == Fault::NotFound;
      },
      [&](const act::CloseIntake&) {
        turn.say(Tone::Note, "Ray cannot drain a single worker, so all of its work is waited for: " + error.cause());
        return turn.journal().drains_whole = true;
      },
      [&](const act::RecordLosses& record) {
        if (record.losses.are_restored || !is_any(error, {Fault::Forbidden, Fault::Rejected, Fault::OverQuota}))
          return false;
        turn.say(Tone::Warning, "the lost Serve applications are not recorded: " + error.cause());
        note_losses(turn, record.losses);
        return true;
      },
      // They only save time.
      [&](const act::SetShortcut&) {
        note_success(turn, effect);
        return true;
      },
      [](const auto&) { return false; });
}

}  // namespace

void back_off(Turn& turn, const Error& error) {
  if (turn.now >= turn.state.wait.retry) turn.state.wait.retry = turn.now + std::chrono::seconds(1);
  turn.wait_for("this to pass: " + std::string(error.what()));
  // What has held us up may have held the operator up too.
  turn.vigil().short_of.clear();
}

void take_effects(Turn& turn) {
  for (const Effect& effect : turn.seen.effects) {
    if (!effect.error) {
      note_success(turn, effect);
      continue;
    }
    const Error& error = *effect.error;
    // Neither says anything of the action, and `decide` deals with both.
    if (error.fault() == Fault::Interrupted || turn.seen.lease == bookkeeping::Tenure::Lost) continue;
    if (error.is_transient()) {
      back_off(turn, error);
    } else if (!tolerates(turn, effect, error)) {
      throw Error(error);
    }
  }
}

}  // namespace sparkops::rollout
