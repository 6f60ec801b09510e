#include "rollout/machine/monitor.hpp"
#include "rollout/machine/phases.hpp"
#include "rollout/machine/proof.hpp"
#include "rollout/machine/upkeep.hpp"
#include "sparkops/base/format.hpp"

namespace sparkops::rollout {
namespace {

/// Until then its status is about the run that the spec has ended.
bool awaits_next_run(Turn& turn) {
  constexpr std::chrono::minutes time_to_react(1);
  const std::string& ended = turn.journal().approval.ended_run;
  if (ended.empty() || turn.reconciliation().controller()->run != ended) return false;
  const std::string& controller = turn.reconciliation().resource->kind->info().operator_name;
  turn.wait_for(controller + " to act on the edit");
  if (turn.since(turn.state.entered) < time_to_react) return true;
  // A watch that says nothing is no evidence.
  if (turn.seen.view->looked < turn.state.entered + time_to_react) {
    turn.look_again(Lens::Sight::Watched);
    return true;
  }
  throw Error(Fault::Failed, turn.resource().ref().str(),
              fmt::format("{} has not acted on the edit in {}, and never does on one that it missed", controller,
                          format_duration(time_to_react)),
              fmt::format("Check that it runs, then run `{}`.", turn.resource().ref().command("rollout restart")));
}

}  // namespace

void take_turn(Turn& turn, phase::Follow& follow) {
  // Admission may have changed the spec as it was stored, and that is the one to follow.
  if (!std::exchange(follow.has_seen_spec, true)) turn.journal().approval.fingerprint = turn.seen.view->fingerprint;
  require_approved_spec(turn, "rollout");
  if (keep_up_routes(turn)) return;
  if (!turn.options().wait) return settle_or_conclude(turn);
  if (awaits_next_run(turn)) return;

  std::optional<std::string> awaited = awaited_pods(turn);
  if (!awaited && turn.holds_lease() && awaits_controller(turn)) awaited = "the controller to take up the new route";
  if (!awaited && turn.journal().revision) awaited = awaited_proof(turn);
  if (awaited) return turn.wait_for(*awaited + fail_on_trouble(turn));
  if (!turn.is_busy()) settle_or_conclude(turn);
}

}  // namespace sparkops::rollout
