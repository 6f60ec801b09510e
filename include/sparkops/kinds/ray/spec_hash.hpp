#pragma once

#include "sparkops/base/json.hpp"

namespace sparkops::ray {

/// A pod template's tolerations and scheduling gates, which KubeRay leaves out of its hash from 1.6 on.
enum class Scheduling { Hashed, Ignored };

/// The part of a RayCluster's spec that KubeRay hashes to decide whether to replace its pods.
Json hashed_part(Json spec, Scheduling scheduling);

}  // namespace sparkops::ray
