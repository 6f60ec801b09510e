#pragma once

#include "rollout/run/run.hpp"

/// A route picks a pod for each call, so its Service must never lead to the old server and the new one at once.
namespace sparkops::rollout {

/// The Services that have a route or a mesh proxy in front, and whose selector takes that server.
std::vector<const api::Object*> routed_services(const judge::Reconciliation& reconciliation, const api::Pod& server);
/// Adds `pin` to the selectors of those that are not ours. Ours follow from the plan.
void pin_services(Run& run, const api::Pod& server, const StringMap& pin);
/// Puts `next` in the place of `pin` in every selector that has it, by one write each. An empty `next` unpins them.
void move_pin(Run& run, const StringMap& pin, const StringMap& next);

}  // namespace sparkops::rollout
