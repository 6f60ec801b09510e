#include <algorithm>

#include "rollout/handover.hpp"
#include "rollout/machine/eviction.hpp"
#include "rollout/machine/phases.hpp"
#include "rollout/machine/work.hpp"
#include "rollout/machine/worker_drain.hpp"

namespace sparkops::rollout {
namespace {

/// A budget may have counted a trial's pod, and takes a moment to notice that it is gone.
bool budgets_allow(Turn& turn, Time drained) {
  constexpr std::chrono::seconds time_to_settle(10);
  const ask::Verdict question{Check::Budgets};
  const Answer* answer = turn.answer_to(question.key(), drained);
  const bool is_refused = answer != nullptr && std::get<Finding>(answer->reply).verdict == Finding::Verdict::Failed;
  if (!is_refused || turn.since(turn.state.entered) >= time_to_settle) return passes(turn, Check::Budgets, drained);
  turn.learn(question, std::chrono::seconds(1));
  return false;
}

/// Whether the first pods to go could go now.
bool may_begin(Turn& turn) {
  const judge::Reconciliation& reconciliation = turn.reconciliation();
  const std::vector<Departure> all = departures(reconciliation);
  // Where connections stay with their pod, the old server is drained once it gets no new ones.
  const bool switches_first = turn.journal().hands_over && (!is_behind_route(reconciliation) ||
                                                            reconciliation.snapshot().stand_in.serving() != nullptr);
  if (all.empty() || switches_first) return true;
  const auto is_worker = [](const Departure& departure) { return departure.set->role == model::Role::Worker; };
  if (!std::ranges::all_of(all, is_worker) || reconciliation.operator_replaces() || may_need_witness(turn))
    return is_drained(turn);
  const int first = wave_of(std::ranges::min(all, {}, wave_of));
  Wave wave;
  for (const Departure& departure : all) {
    if (wave_of(departure) == first) wave.push_back(leaver_of(departure, reconciliation.plan));
  }
  const Clearance clearance = may_empty(turn, wave);
  return clearance == Clearance::Unknown ? is_drained(turn) : clearance == Clearance::Given;
}

}  // namespace

void take_turn(Turn& turn, phase::Drain& drain) {
  if (!drain.drained) {
    if (!may_begin(turn)) return;
    drain.drained = turn.now;
    // An autoscaler may have written to the spec meanwhile.
    return turn.look_again(Lens::Sight::Configured);
  }
  refuse_if_planned_so(turn);
  require_approved_spec(turn, "preflight");
  if (!turn.options().disable_eviction && !budgets_allow(turn, *drain.drained)) return;
  if (auto witness = witness_for(turn)) {
    turn.journal().has_witness = true;
    turn.state.lens.plan = {};
    turn.look_again(Lens::Sight::Watched);
    return turn.go(std::move(*witness));
  }
  turn.go(phase::Store{});
}

}  // namespace sparkops::rollout
