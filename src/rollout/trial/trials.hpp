#pragma once

#include "rollout/stages.hpp"

namespace sparkops::rollout {

/// Runs the new spec in throwaway pods, one trial at a time, unless another stage has tried it.
std::unique_ptr<Feature> trials(Rollout& rollout);

}  // namespace sparkops::rollout
