#pragma once

#include "rollout/run/run.hpp"

namespace sparkops::rollout {

/// Why a second server cannot run beside the first and be sent its clients. It is empty where one can.
std::string obstacle_to_handover(Run& run);

}  // namespace sparkops::rollout
