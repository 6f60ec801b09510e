#pragma once

#include "rollout/stages.hpp"

namespace sparkops::rollout {

/// A new head does not have the old one's Serve applications. This names them, records them before the head goes, and
/// with --restore-serve deploys them again.
std::unique_ptr<Feature> serve_restore(Rollout& rollout);

}  // namespace sparkops::rollout
