#pragma once

#include "sparkops/model/kind.hpp"

namespace sparkops::connect {

/// Kubeflow's SparkConnect.
const model::Kind& kind();

}  // namespace sparkops::connect
