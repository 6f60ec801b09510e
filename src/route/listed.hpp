#pragma once

#include "route/ownership.hpp"

namespace sparkops::route {

/// Endpoint::listed_routes are made exactly as the spec has them, so no login can be added and each needs consent. This
/// withholds those without it, and adds steps that close any which we made earlier.
void judge_listed_routes(const Request& request, const ResolvedConfig& resolved, const Doubt& doubt, Routes& routes,
                         std::vector<model::Step>& steps);

}  // namespace sparkops::route
