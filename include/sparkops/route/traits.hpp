#pragma once

#include <string>
#include <vector>

#include "sparkops/model/endpoint.hpp"

namespace sparkops::route {

/// What an endpoint asks of whatever carries its traffic.
struct Traits {
  bool grpc = false;
  bool plain_tcp = false;  // No Ingress or HTTPRoute carries that.
  bool runs_code = false;  // It runs code for whoever reaches it.
  std::string danger;      // What a stranger could do there. If anything, it needs a login or consent.
  bool websockets = false;
  bool streams_requests = false;  // One request stays open for a whole session.
  bool needs_base_path = false;   // Under a sub-path, it must be told of it to write its links.
  std::string health_path;
  /// Under a sub-path: where "/p" should lead, below "/p/". Empty for an endpoint that has no pages.
  std::optional<std::string> landing;
  /// Pages that the server would redirect, to add a last slash, in a way that loses the sub-path.
  std::vector<std::string> pages;
};

const Traits& traits_of(model::EndpointName endpoint);

}  // namespace sparkops::route
