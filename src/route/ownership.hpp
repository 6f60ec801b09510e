#pragma once

#include "route/draft.hpp"

namespace sparkops::route {

/// Marks an object as ours: its endpoint, its owner, its profile, and the sources of its route config.
void mark_as_ours(const Request& request, const ResolvedConfig& resolved, const std::string& profile, Json& object);
/// Why a source of the live route could not be read. What we could not read is not absent, so the route then stays.
std::optional<model::Refusal> unread_source(const Request& request);

}  // namespace sparkops::route
