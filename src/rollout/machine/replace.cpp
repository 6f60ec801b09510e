// Replace and Verify, which differ only in whether a wave is left.
#include <algorithm>

#include "rollout/machine/eviction.hpp"
#include "rollout/machine/handover.hpp"
#include "rollout/machine/losses.hpp"
#include "rollout/machine/monitor.hpp"
#include "rollout/machine/phases.hpp"
#include "rollout/machine/proof.hpp"
#include "rollout/machine/silent_operator.hpp"
#include "rollout/machine/upkeep.hpp"
#include "sparkops/base/format.hpp"

namespace sparkops::rollout {
namespace {

using model::OperatorMode;
using model::Role;

/// Those of the view's departures that nothing is planned for yet. Pods with a successor go only if that was approved.
std::deque<Wave> plan_waves(Turn& turn, bool with_replacements) {
  const std::vector<Departure> all = departures(turn.reconciliation());
  const bool replaces_server = with_replacements && std::ranges::any_of(all, [](const Departure& departure) {
                                 return departure.set->role == Role::Server && departure.step->replaces();
                               });
  std::map<int, Wave> numbered;
  for (const Departure& departure : all) {
    const bool is_surplus = departure.set->wanted != nullptr && !departure.step->replaces();
    if (turn.scope().is_old(*departure.pod) || (!with_replacements && !is_surplus)) continue;
    // Surplus pods make room.
    numbered[is_surplus && replaces_server ? 1 : wave_of(departure)].push_back(
        leaver_of(departure, turn.journal().approval.plan));
    turn.scope().spared.insert(departure.pod->meta.uid);
    if (departure.set->role != Role::Executor) ++turn.ledger().planned_evictions;
  }
  std::deque<Wave> waves;
  for (auto& [number, wave] : numbered) {
    std::ranges::sort(wave, {}, [](const Leaver& leaver) { return std::tie(leaver.role, leaver.set, leaver.pod); });
    waves.push_back(std::move(wave));
  }
  return waves;
}

void await(Turn& turn, const std::string& awaited) {
  const std::string held_up = fail_on_trouble(turn);
  fail_on_shortage(turn);
  mind_operator(turn);
  turn.wait_for(awaited + held_up);
}

/// For --wait=false.
bool has_all_pods(Turn& turn) {
  constexpr std::chrono::seconds time_to_stamp(5);
  const judge::Reconciliation& reconciliation = turn.reconciliation();
  const bool has_evicted = turn.ledger().evictions > 0;
  const bool present = reconciliation.snapshot().mode == OperatorMode::Present;
  if (present && (turn.journal().approval.left_to_operator || !has_evicted)) return true;
  // Where we could not stand in for the operator, we stay only to stamp what it makes at once.
  if (present && (turn.options().mode || reconciliation.desired.cannot_build) &&
      turn.since(turn.state.entered) >= time_to_stamp)
    return true;
  return std::ranges::all_of(reconciliation.sets, [&](const judge::JudgedSet& set) {
    if (set.role == Role::Executor || !turn.scope().covers(set)) return true;
    const bool backs_off = reconciliation.assessment.lifecycle && !has_evicted;
    return reconciliation.assessment.should_serve() && !backs_off ? turn.scope().present(set) >= set.wanted_count()
                                                                  : set.live->missing.count == 0;
  });
}

/// Not after a new server, nor after an unfinished run, which may have replaced any pod.
bool answers_for_its_waves_alone(Turn& turn) {
  const std::optional<Chronicle>& revision = turn.journal().revision;
  return !(revision && revision->resumes) && (turn.ledger().evictions == 0 || !turn.scope().sets.empty());
}

void settle_debt(Turn& turn) {
  const api::Pod* server = turn.reconciliation().server();
  if (turn.reconciliation().snapshot().mode == OperatorMode::Present ||
      (server != nullptr && !turn.scope().is_old(*server)))
    turn.journal().owes_server = false;
}

/// Has successors made for those of the wave that surge. True if this turn does so.
bool supersede(Turn& turn, const Wave& wave) {
  for (const Leaver& leaver : wave) {
    const judge::JudgedSet* set = leaver.surges ? turn.reconciliation().set_named(leaver.set) : nullptr;
    if (set == nullptr) continue;
    for (const judge::JudgedPod& judged : set->pods) {
      const api::Metadata& pod = judged.pod->meta;
      if (pod.uid != leaver.uid || !judged.counts()) continue;
      turn.act(act::Reassign{leaver.pod, pod.uid, pod.resource_version, json::at(set->live->supersession, "metadata")});
      turn.report("Superseded",
                  "asked for a successor to " + leaver.pod.brief() + ", which works on until that is ready");
    }
  }
  return turn.is_busy();
}

void leave_verify(Turn& turn) {
  const bool may_write = turn.holds_lease() && turn.options().wait;
  if (may_write && !turn.reconciliation().snapshot().stand_in.pods.empty()) return turn.go(phase::HandBack{});
  if (may_write && has_losses(turn)) return turn.go(phase::Restore{});
  settle_or_conclude(turn);
}

}  // namespace

void take_turn(Turn& turn, phase::Replace& replace) {
  const Approval& approval = turn.journal().approval;
  if (!replace.waves) {
    const bool asks_operator =
        approval.stores && approval.plan.restarts() > 0 && turn.options().preflight != Preflight::None;
    require_approved_spec(turn, "rollout");
    if (asks_operator && !passes(turn, Check::OperatorVerdict, turn.state.entered)) return;
    if (approval.makes_server && !has_token(turn)) return;
    replace.waves = plan_waves(turn, approval.has_departures && !approval.left_to_operator);
    replace.waits_between = !turn.reconciliation().lacks_server();
  }
  std::deque<Wave>& waves = *replace.waves;
  if (waves.empty() || turn.ledger().deleted_resource) return turn.go(phase::Verify{});
  note_departed(turn, waves.front());
  const Leaver& first = waves.front().front();
  const bool has_begun = turn.scope().leaving.contains(first.uid);
  if (!has_begun) settle_debt(turn);
  if (keep_up(turn, first.role == Role::Server)) return;

  const bool is_surplus = !first.has_successor && turn.reconciliation().set_named(first.set) != nullptr &&
                          turn.reconciliation().set_named(first.set)->wanted != nullptr;
  if (first.role != Role::Server && replace.waits_between && !(has_begun && replace.is_released) && !is_surplus) {
    // Nothing more is evicted while a replacement, this run's or an earlier one's, is not ready.
    if (answers_for_its_waves_alone(turn)) turn.scope().sets.insert(first.set);
    const std::optional<std::string> awaited = awaited_pods(turn);
    steer_traffic(turn);
    if (awaited) return await(turn, *awaited);
    if (!has_begun && supersede(turn, waves.front())) return;
  }
  if (first.role == Role::Server && !has_begun) require_serving_stand_in(turn);
  const bool is_gone = evict(turn, waves.front());
  replace.is_released = !is_gone;
  if (!is_gone) return;
  waves.pop_front();
  turn.restart_clock();
  turn.go_on();
}

void take_turn(Turn& turn, phase::Verify& /*verify*/) {
  if (turn.ledger().deleted_resource) return settle_or_conclude(turn);
  settle_debt(turn);
  if (keep_up(turn, false)) return;
  if (!turn.holds_lease() && has_writes(turn.reconciliation())) {
    turn.state.lens = {.looks = turn.state.lens.looks + 1, .plan = turn.options().plan, .mode = turn.options().mode};
    return turn.go(phase::Lock{.must_hold = true});
  }
  const bool takes_over = operator_is_idle(turn);
  if (takes_over) {
    turn.say(Tone::Warning, fmt::format("{} has replaced nothing in {}, so the pods are evicted here",
                                        turn.reconciliation().resource->kind->info().operator_name,
                                        format_duration(time_for_operator)));
    turn.journal().approval.left_to_operator = false;
    turn.scope().leaving.clear();
  }
  if (std::deque<Wave> waves = plan_waves(turn, takes_over); !waves.empty())
    return turn.go(phase::Replace{.waves = std::move(waves)});

  std::optional<std::string> awaited = !turn.options().wait && has_all_pods(turn) ? std::nullopt : awaited_pods(turn);
  if (steer_traffic(turn) && !awaited && turn.options().wait) awaited = "the routes to lead to the new pod";
  if (!awaited && awaits_controller(turn)) awaited = "the controller to take up the new route";
  if (!awaited && turn.journal().revision && turn.options().wait) awaited = awaited_proof(turn);
  if (awaited) return await(turn, *awaited);
  if (may_get_second_server(turn)) {
    turn.restart_clock();
    return turn.wait_for("a late pod of the operator's, which would take the place of ours");
  }
  if (!turn.is_busy()) leave_verify(turn);
}

}  // namespace sparkops::rollout
