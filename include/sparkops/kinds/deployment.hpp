#pragma once

#include "sparkops/model/kind.hpp"

namespace sparkops::deployment {

/// A Spark Connect or Thrift server in a Deployment, or in a StatefulSet.
const model::Kind& deployment_kind();
const model::Kind& stateful_set_kind();

}  // namespace sparkops::deployment
