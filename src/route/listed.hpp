#pragma once

#include "route/ownership.hpp"

namespace sparkops::route {

/// Endpoint::listed_routes are made as the spec has them, so only consent can release them. This withholds the others,
/// and adds the steps that close those which we have made.
void judge_listed_routes(const Request& request, const ResolvedConfig& resolved, const Doubt& doubt, Routes& routes,
                         std::vector<model::Step>& steps);

}  // namespace sparkops::route
