// HandOver and HandBack: the same switch, in either direction.
#include <algorithm>

#include "rollout/handover.hpp"
#include "rollout/machine/handover.hpp"
#include "rollout/machine/monitor.hpp"
#include "rollout/machine/phases.hpp"
#include "rollout/machine/proof.hpp"
#include "rollout/machine/upkeep.hpp"
#include "rollout/machine/work.hpp"
#include "sparkops/api/names.hpp"

namespace sparkops::rollout {
namespace {

/// One write decides who serves. The Services follow from the plan, so a run that is killed leaves none astray.
void appoint(Turn& turn, const api::Pod& stand_in, bool serves) {
  const judge::Reconciliation& reconciliation = turn.reconciliation();
  ask::RunningWork question;
  if (!serves) question.stand_in = stand_in;
  if (is_behind_route(reconciliation) && (serves || stand_in.ready) && !is_drained(turn, question)) return;
  turn.ledger().has_idle_stand_in = false;
  turn.act(act::Reassign{stand_in.ref(),
                         stand_in.meta.uid,
                         stand_in.meta.resource_version,
                         {{"annotations", {{api::keys::serves, serves ? "true" : "false"}}}}});
  turn.say(Tone::Action, "sending new clients to " + (serves ? stand_in : *reconciliation.server()).ref().brief());
}

bool changes_selector(const model::Step& step) {
  return step.held_back.empty() && step.action() == model::Action::Update &&
         std::ranges::any_of(step.changes,
                             [](const model::Change& one) { return one.field.starts_with("spec.selector"); });
}

/// True once the Services were seen to be right, before and after the time that their traffic needs to follow.
bool has_traffic_followed(Turn& turn, Switchover& switchover) {
  const auto look_again = [&] {
    switchover.looked = turn.now;
    turn.look_at_related_objects();
  };
  const std::vector<model::Step>& steps = turn.reconciliation().plan.steps;
  if (const auto behind = std::ranges::find_if(steps, changes_selector); behind != steps.end()) {
    switchover.switched.reset();
    turn.wait_for(behind->target.brief() + " to keep its new selector");
    if (turn.since(switchover.looked) >= std::chrono::seconds(2)) look_again();
    return false;
  }
  if (!switchover.switched) switchover.switched = turn.now;
  const Time followed = *switchover.switched + route::controller_lag;
  if (switchover.looked >= followed) return true;
  turn.now < followed ? turn.wait_for("the traffic to follow") : look_again();
  return false;
}

}  // namespace

void take_turn(Turn& turn, phase::HandOver& hand_over) {
  if (keep_up(turn, true)) return;
  const model::StandIn& stand_in = turn.reconciliation().snapshot().stand_in;
  // A list may lag behind what the watch has shown.
  if (stand_in.server() == nullptr || !stand_in.server()->ready) {
    if (turn.since(turn.state.entered) >= std::chrono::seconds(10)) require_serving_stand_in(turn);
    return turn.wait_for("the stand-in to be Ready");
  }
  if (!stand_in.is_appointed()) return appoint(turn, *stand_in.server(), true);
  if (has_traffic_followed(turn, hand_over.switchover)) turn.go(phase::Replace{});
}

void take_turn(Turn& turn, phase::HandBack& hand_back) {
  if (keep_up(turn, false)) return;
  const model::StandIn& stand_in = turn.reconciliation().snapshot().stand_in;
  if (stand_in.pods.empty()) return settle_or_conclude(turn);
  if (stand_in.server() == nullptr) return turn.wait_for("the stand-in's pods to go");
  if (const std::optional<std::string> awaited = awaited_pods(turn))
    return turn.wait_for(*awaited + fail_on_trouble(turn));
  if (stand_in.is_appointed()) {
    // No client is then the first, and pays for that.
    if (const std::optional<std::string> awaited = awaited_proof(turn)) return turn.wait_for(*awaited);
    appoint(turn, *stand_in.server(), false);
  } else if (has_traffic_followed(turn, hand_back.switchover)) {
    remove_stand_in(turn, *stand_in.server());
  }
}

}  // namespace sparkops::rollout
