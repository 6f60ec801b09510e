#pragma once

#include "route/draft.hpp"

namespace sparkops::route {

/// Marks an object as ours: its endpoint, its owner, its profile, and the sources of its route config.
void mark_as_ours(const Request& request, const ResolvedConfig& resolved, const std::string& profile, Json& object);

/// What we cannot read of the places where a route is configured.
struct Doubt {
  std::string cause;         // Empty where all is read.
  bool may_ask = false;      // The unread places may be what asks for the live route.
  bool may_consent = false;  // They may hold the consent that it seems to lack.
};

Doubt doubt_about_sources(const Request& request);

}  // namespace sparkops::route
