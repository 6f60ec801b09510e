#pragma once

#include "rollout/stages.hpp"

namespace sparkops::rollout {

/// Where a controller starts the new server beside the old one, the old one is held until the new one has proved itself
/// and the old one has no work. A run finishes a hold that an earlier one has left.
std::unique_ptr<Feature> retirement(Rollout& rollout);

}  // namespace sparkops::rollout
