#pragma once

#include "rollout/stages.hpp"

namespace sparkops::rollout {

/// In place of Replace and Verify, this stage waits for a controller that rolls the pods by itself. Only the routes are
/// ours to write.
void follow_controller(Rollout& rollout);

}  // namespace sparkops::rollout
