#pragma once

#include "rollout/stages.hpp"

namespace sparkops::rollout {

/// Waits for any other run, and takes the Lease if there is something to write or it `must_hold`. Throws Declined if
/// the run is to go no further.
void take_turn(Run& run, const Features& features, bool must_hold);

}  // namespace sparkops::rollout
