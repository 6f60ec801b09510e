#pragma once

#include "rollout/run/run.hpp"

/// A route picks a pod for each call, so its Service must never lead to the old server and the new one at once.
namespace sparkops::rollout {

/// Adds `pin` to the selectors of the routed Services that are not ours. Ours follow from the plan.
void pin_services(Run& run, const api::Pod& server, const StringMap& pin);
/// Puts `next` in the place of `pin` in every selector that has it, by one write each. An empty `next` unpins them.
void move_pin(Run& run, const StringMap& pin, const StringMap& next);

}  // namespace sparkops::rollout
