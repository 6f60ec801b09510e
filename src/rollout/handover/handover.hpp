#pragma once

#include "rollout/stages.hpp"

namespace sparkops::rollout {

/// A second server, the stand-in, takes the clients while the real one is replaced, and then gives them back. Whatever
/// the strategy, a run finishes a handover that an earlier one has left.
std::unique_ptr<Feature> handover(Rollout& rollout);

}  // namespace sparkops::rollout
