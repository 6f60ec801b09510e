#pragma once

#include "kinds/ray/dashboard.hpp"

namespace sparkops::ray {

/// What the cluster would lose with these workers. Throws Error where that cannot be told.
model::WorkerLoad load_on(Dashboard head, const std::vector<api::Pod>& workers, const model::Waiver& waiver);

}  // namespace sparkops::ray
