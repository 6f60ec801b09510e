#pragma once

#include "rollout/stages.hpp"

namespace sparkops::rollout {

/// Empties workers a wave at a time while their server works on, where the kind can do that.
std::unique_ptr<Feature> worker_drain(Rollout& rollout);

}  // namespace sparkops::rollout
