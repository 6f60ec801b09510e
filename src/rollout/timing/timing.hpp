#pragma once

#include "rollout/stages.hpp"

namespace sparkops::rollout {

/// Whether a rollout may begin now: its maintenance window, and --older-than.
std::unique_ptr<Feature> timing(Rollout& rollout);

}  // namespace sparkops::rollout
