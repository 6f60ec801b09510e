#pragma once

#include "rollout/machine/turn.hpp"

/// What a run does about an operator that is slow, or gone.
namespace sparkops::rollout {

inline constexpr std::chrono::seconds time_for_operator(20);

/// Makes the pods from now on, if the operator has owed one for too long.
void mind_operator(Turn& turn);
/// Leaves the pods and the status to the operator again once it has acted. True if this turn did so.
bool steps_back(Turn& turn);
/// The operator's own request may still be held up, for as long as the API server allows one.
bool may_get_second_server(Turn& turn);
/// Whether an operator that was to replace the pods by itself has touched none.
bool operator_is_idle(Turn& turn);

}  // namespace sparkops::rollout
