#pragma once

#include "sparkops/model/kind.hpp"

namespace sparkops::ray {

/// `path` is where the spec stands in the user's resource, for errors.
std::unique_ptr<model::Workload> load_cluster(const model::Snapshot& snapshot, const std::string& path);

}  // namespace sparkops::ray
