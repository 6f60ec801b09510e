#pragma once

#include "rollout/machine/turn.hpp"

/// What the phases of a handover share.
namespace sparkops::rollout {

/// Settles whether this run hands over. False while that is being checked.
bool has_chosen_strategy(Turn& turn);
/// Throws, unless the user would have a restart then.
void give_up_handover(Turn& turn, const std::string& cause);

/// Once it has no work.
void remove_stand_in(Turn& turn, const api::Pod& stand_in);
/// The one that this run made in vain.
void remove_idle_stand_in(Turn& turn);

/// Throws where this run counts on a stand-in, and none serves.
void require_serving_stand_in(Turn& turn);

}  // namespace sparkops::rollout
