#pragma once

#include "rollout/stages.hpp"

namespace sparkops::rollout {

/// Stops a resource once it has no work, and waits until its pods have left their nodes.
std::unique_ptr<Feature> suspending(Rollout& rollout);

}  // namespace sparkops::rollout
