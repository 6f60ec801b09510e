#pragma once

#include "route/draft.hpp"

/// How a draft stands to the route that is there already.
namespace sparkops::route {

/// Whether a live route of ours has the draft's addresses on the same balancer.
bool stands_already(const Request& request, const Draft& draft);

/// A route of another kind serves one of the hosts, and goes only once the draft's can.
struct Succession {
  std::string waits_for;       // Empty once it may go.
  bool is_soon = false;        // No balancer has to start first.
  StringMap kept_annotations;  // Of the Service, which both routes lead to.
};

std::optional<Succession> succession_of(const Request& request, const Draft& draft);

}  // namespace sparkops::route
