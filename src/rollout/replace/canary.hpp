#pragma once

#include "rollout/stages.hpp"

namespace sparkops::rollout {

/// Where pods would go only for a difference that may be the operator's own doing, this stage replaces one worker
/// first. Its successor shows what the operator makes of the spec, and may show that no other pod has to go.
void replace_canary_worker(Rollout& rollout);

}  // namespace sparkops::rollout
