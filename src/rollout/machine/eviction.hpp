#pragma once

#include "rollout/departures.hpp"
#include "rollout/machine/turn.hpp"

/// The only way by which a pod that may hold work is taken away.
namespace sparkops::rollout {

/// With the reason that was approved, if there is one: it knew which edit is ours.
Leaver leaver_of(const Departure& departure, const model::Plan& approved);
/// Evicts those of the wave that are still there, if the servers behind them are drained. True when none is left.
bool evict(Turn& turn, const Wave& wave);

void note_eviction(Turn& turn, const std::string& uid, bool is_replaced_server);
/// Notes those that are seen to go: the answer to an eviction may have been lost, and others delete pods too.
void note_departed(Turn& turn, const Wave& wave);

}  // namespace sparkops::rollout
