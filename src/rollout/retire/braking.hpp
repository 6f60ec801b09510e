#pragma once

#include "rollout/stages.hpp"

namespace sparkops::rollout {

/// Lifts the brake that a spec was stored with, this run's or an earlier one's. Where the controller replaces several
/// servers in turn, each is let go only when it is idle and the last one's successor works.
std::unique_ptr<Feature> braking(Rollout& rollout);

}  // namespace sparkops::rollout
