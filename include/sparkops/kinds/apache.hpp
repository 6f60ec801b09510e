#pragma once

#include "sparkops/model/kind.hpp"

namespace sparkops::apache {

/// Apache's SparkApplication.
const model::Kind& kind();

}  // namespace sparkops::apache
