#pragma once

#include "rollout/stages.hpp"

namespace sparkops::rollout {

/// Lifts a suspension. The stages of a rollout then make the pods, and wait until they serve.
std::unique_ptr<Feature> resuming(Rollout& rollout);

}  // namespace sparkops::rollout
