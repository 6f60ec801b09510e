#pragma once

#include "kinds/ray/dashboard.hpp"

namespace sparkops::ray {

/// Its jobs, drivers, actors and Serve applications.
model::Work running_work(Dashboard dashboard, const model::Waiver& waiver, Time now);

}  // namespace sparkops::ray
