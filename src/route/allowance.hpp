#pragma once

#include "route/draft.hpp"

/// What a cluster-wide run may write for a resource's author: what the cluster's defaults give or allow, and what the
/// live route has already, since someone with the right put it there.
namespace sparkops::route {

/// Leaves the annotations that are not allowed out of the route config, and names them. Returns why the route cannot
/// be made without something that is not allowed.
std::optional<model::Refusal> limit_to_allowed(Request& request, const ResolvedConfig& resolved,
                                               std::vector<model::Note>& notes);

}  // namespace sparkops::route
