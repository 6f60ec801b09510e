#pragma once

#include "rollout/run/run.hpp"

namespace sparkops::rollout {

/// Whether the run has new pods, and was asked to watch them.
bool has_pods_to_settle(const Run& run);
/// The Settle stage. It fails if a pod restarts, goes or stops being Ready within --settle, or the server falls silent.
void settle(Run& run);

}  // namespace sparkops::rollout
