#pragma once

#include "route/guard.hpp"

/// The pod's end of a route.
namespace sparkops::route {

/// Why no route can work, whatever its controller.
std::optional<model::Refusal> flaw_of_backend(const Request& request);
/// Warnings about a backend that may not work.
std::vector<model::Note> doubts_about_backend(const Request& request, const Draft& draft);
Json our_service(const Request& request, const Draft& draft);

/// Why a route's traffic goes nowhere, by the live Services and those that are `coming`. Empty where it gets there.
std::string dead_backend_in(const Request& request, const Json& route, const std::vector<model::Manifest>& coming = {});

}  // namespace sparkops::route
