#include "rollout/machine/handover.hpp"

#include "rollout/departures.hpp"
#include "rollout/handover.hpp"
#include "rollout/machine/phases.hpp"
#include "rollout/machine/work.hpp"
#include "sparkops/api/names.hpp"

namespace sparkops::rollout {

bool has_chosen_strategy(Turn& turn) {
  const judge::Reconciliation& reconciliation = turn.reconciliation();
  const api::Pod* server = replaced_server(reconciliation);
  // A stand-in is never left to serve because nobody would wait.
  if (reconciliation.snapshot().stand_in.server() != nullptr) turn.state.options.wait = true;
  if (turn.state.settings.strategy == cluster::Strategy::Restart || server == nullptr ||
      reconciliation.endpoints.front().name != model::EndpointName::Connect)
    return true;
  if (!server->ready) {
    turn.say_once(Tone::Note, server->ref().brief() + " is not Ready, so there is nothing to hand over");
    return true;
  }
  const Finding* finding = turn.learn(ask::Verdict{Check::Handover}, Turn::once, turn.state.entered);
  if (finding != nullptr && finding->verdict == Finding::Verdict::Failed) {
    give_up_handover(turn, finding->error.value().cause());
    return true;
  }
  if (finding == nullptr || !passes(turn, Check::Handover, turn.state.entered)) return false;
  turn.journal().hands_over = turn.state.options.wait = true;
  for (const std::string& service : unswitched_services(reconciliation))
    turn.say_once(Tone::Warning, service + " is not this resource's, so it is not sent to the stand-in");
  return true;
}

void give_up_handover(Turn& turn, const std::string& cause) {
  if (turn.state.settings.strategy == cluster::Strategy::Handover)
    throw Error(Fault::Refused, turn.resource().ref().str(), "there can be no handover: " + cause,
                "--strategy=restart or prefer-handover replaces it with an outage.");
  turn.say_once(Tone::Warning, "it is restarted, since there can be no handover: " + cause);
  turn.journal().hands_over = false;
}

void remove_stand_in(Turn& turn, const api::Pod& stand_in) {
  if (turn.ledger().removed_stand_ins.contains(stand_in.meta.uid))
    return turn.wait_for(stand_in.ref().brief() + " to go");
  const bool has_served = stand_in.meta.annotations.contains(api::keys::serves);
  const ask::RunningWork question{.waiver = {.unfetched_results = is_behind_route(turn.reconciliation())},
                                  .stand_in = stand_in};
  if (has_served && !is_drained(turn, question)) return;
  const bool is_idle = !has_served || !turn.options().force;
  turn.act(act::RemoveStandIn{stand_in.ref(), stand_in.meta.uid,
                              is_idle ? turn.reconciliation().desired.pods.front().short_grace : std::nullopt});
  turn.report("StandInRemoved", "deleted " + stand_in.ref().brief());
}

void remove_idle_stand_in(Turn& turn) {
  turn.act(act::RemoveStandIn{api::ref_of(api::types::pod, stand_in_manifest(turn.reconciliation())), "",
                              std::chrono::seconds(1)});
}

void require_serving_stand_in(Turn& turn) {
  if (turn.journal().hands_over && turn.reconciliation().snapshot().stand_in.serving() == nullptr)
    throw Error(Fault::Failed, turn.resource().ref().str(), "the stand-in has stopped serving, so the old server stays",
                "Run the command again.");
}

}  // namespace sparkops::rollout
