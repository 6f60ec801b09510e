#include "rollout/machine/eviction.hpp"

#include <algorithm>

#include "rollout/handover.hpp"
#include "rollout/machine/work.hpp"
#include "rollout/machine/worker_drain.hpp"

namespace sparkops::rollout {
namespace {

using model::Role;

/// Whether the wave may have the short grace period. Nothing while it must wait.
std::optional<bool> is_idle(Turn& turn, const Wave& wave) {
  // What cannot be undone waits for the store.
  const bool is_stored = std::holds_alternative<phase::Replace>(turn.state.phase);
  if (const Clearance clearance = is_stored ? empty(turn, wave) : Clearance::Unknown; clearance != Clearance::Unknown)
    return clearance == Clearance::Given ? std::optional(true) : std::nullopt;
  // A worker's work is known only to the server, whichever that is by now.
  const bool is_lone_server = wave.size() == 1 && wave.front().role == Role::Server && !wave.front().has_successor;
  const ask::RunningWork question{
      is_lone_server ? wave.front().uid : "",
      {.unfetched_results = turn.journal().hands_over && is_behind_route(turn.reconciliation())}};
  if (!turn.options().force) return is_drained(turn, question) ? std::optional(true) : std::nullopt;
  if (std::ranges::none_of(wave, [](const Leaver& leaver) { return leaver.idle_grace.has_value(); })) return false;
  const model::Work* work = turn.learn(question, Turn::once, turn.state.wait.since);
  return work != nullptr ? std::optional(work->state == model::Work::State::None) : std::nullopt;
}

void evict_one(Turn& turn, const Leaver& leaver, bool has_no_work) {
  using Way = act::Evict::Way;
  const bool is_ours_to_restart =
      leaver.is_replaced_server() && turn.reconciliation().snapshot().mode == model::OperatorMode::Absent;
  const Json status = is_ours_to_restart ? turn.reconciliation().workload->status_for_restart() : Json();
  // A status that announces a restart is not written for one that a budget then holds up.
  if (!status.is_null() && turn.reconciliation().server() != nullptr) {
    if (!turn.options().disable_eviction) turn.act(act::Evict{leaver.pod, leaver.uid, {}, Way::DryRun});
    turn.act(act::WriteStatus{status, turn.resource().meta.resource_version});
  }
  turn.act(act::Evict{leaver.pod, leaver.uid, has_no_work ? leaver.idle_grace : std::nullopt,
                      turn.options().disable_eviction ? Way::Deletion : Way::Eviction, leaver.is_replaced_server(),
                      turn.options().force ? std::nullopt : std::optional(turn.now + shelf_life)});
  const bool is_deleted = turn.options().disable_eviction || !leaver.has_successor;
  turn.report(is_deleted ? "Deleted" : "Evicted",
              (is_deleted ? "deleted " : "evicted ") + leaver.pod.brief() + leaver.why);
}

}  // namespace

Leaver leaver_of(const Departure& departure, const model::Plan& approved) {
  const auto step = std::ranges::find(approved.steps, departure.step->uid(), &model::Step::uid);
  const model::PodTemplate* wanted = departure.set->wanted;
  return {.pod = departure.pod->ref(),
          .uid = departure.pod->meta.uid,
          .set = departure.set->name,
          .role = departure.set->role,
          .has_successor = departure.step->replaces(),
          .idle_grace = wanted != nullptr ? wanted->short_grace : std::nullopt,
          .why = ": " + (step != approved.steps.end() ? *step : *departure.step).reasons.front(),
          .surges = departure.step->surges()};
}

void note_eviction(Turn& turn, const std::string& uid, bool is_replaced_server) {
  turn.ledger().changed_something = true;
  ++turn.ledger().evictions;
  turn.scope().spared.erase(uid);
  turn.scope().leaving.insert(uid);
  turn.journal().owes_server = turn.journal().owes_server || is_replaced_server;
}

void note_departed(Turn& turn, const Wave& wave) {
  std::set<std::string_view> staying;
  for (const api::Pod& pod : turn.reconciliation().snapshot().pods) {
    if (!pod.meta.deleting) staying.insert(pod.meta.uid);
  }
  for (const Leaver& leaver : wave) {
    if (leaver.role != Role::Executor && !staying.contains(leaver.uid) && !turn.scope().leaving.contains(leaver.uid))
      note_eviction(turn, leaver.uid, leaver.is_replaced_server());
  }
}

bool evict(Turn& turn, const Wave& wave) {
  Wave rest = wave;
  // Executors go with the server that owns them.
  std::erase_if(rest, [&](const Leaver& leaver) {
    return leaver.role == Role::Executor || turn.scope().leaving.contains(leaver.uid);
  });
  if (rest.empty()) {
    for (const Leaver& leaver : wave) {
      turn.scope().spared.erase(leaver.uid);
      turn.scope().leaving.insert(leaver.uid);
    }
    return true;
  }
  if (const std::optional<bool> idle = is_idle(turn, rest)) {
    for (const Leaver& leaver : rest) evict_one(turn, leaver, *idle);
  }
  return false;
}

}  // namespace sparkops::rollout
