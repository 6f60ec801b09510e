#pragma once

#include "sparkops/model/kind.hpp"

namespace sparkops::ray {

/// KubeRay's RayCluster.
const model::Kind& kind();

}  // namespace sparkops::ray
