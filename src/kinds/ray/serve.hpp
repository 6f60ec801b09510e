#pragma once

#include "kinds/ray/dashboard.hpp"

namespace sparkops::ray {

/// Serve's whole state. Ask only where Serve runs: asking starts a driver, and fails where Serve is not installed.
Json read_serve(Dashboard& dashboard);

model::Applications serve_applications(Dashboard dashboard);
void deploy_to_serve(Dashboard dashboard, const model::Applications& applications);

}  // namespace sparkops::ray
