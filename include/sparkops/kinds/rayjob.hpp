#pragma once

#include "sparkops/model/kind.hpp"

namespace sparkops::rayjob {

/// KubeRay's RayJob.
const model::Kind& kind();

}  // namespace sparkops::rayjob
