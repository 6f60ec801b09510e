#pragma once

#include "sparkops/model/kind.hpp"

namespace sparkops::rayservice {

/// KubeRay's RayService.
const model::Kind& kind();

}  // namespace sparkops::rayservice
