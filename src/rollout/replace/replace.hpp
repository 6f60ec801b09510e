#pragma once

#include "rollout/stages.hpp"

/// The stages of a rollout in which we evict the pods, or would if the operator did not delete them.
namespace sparkops::rollout {

/// Evicts the stale pods, wave by wave.
void replace(Rollout& rollout);
/// Waits until the new pods serve. Without the Lease, it returns as soon as a write is due.
void verify(Rollout& rollout);

}  // namespace sparkops::rollout
