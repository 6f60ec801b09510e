#pragma once

#include "route/profile.hpp"

namespace sparkops::route {

/// The HTTPRoute or GRPCRoute for a request, which uses nothing beyond `features`.
model::Manifest gateway_route(const Request& request, const Features& features);

}  // namespace sparkops::route
