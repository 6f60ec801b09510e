#pragma once

#include <optional>
#include <string>

#include "sparkops/api/object.hpp"

/// What controllers write in the status of routes, Gateways and policies.
namespace sparkops::route {

/// A condition that is False.
struct Denial {
  std::string type;
  std::string reason;
  std::string message;

  /// "(Reason) message"
  [[nodiscard]] std::string str() const { return "(" + reason + ") " + message; }
};

struct Acceptance {
  bool is_known = false;  // The Gateway has judged the route as it is now.
  std::optional<Denial> denial;
};

Acceptance acceptance_of(const api::Object& route, const api::Ref& gateway);
/// Of the Gateway itself, or of the listener, if one is named.
std::optional<Denial> denial_of_gateway(const api::Object& gateway, const std::string& listener);
std::optional<Denial> denial_of_policy(const api::Object& policy);
/// Where the balancer of a route or a Gateway is. Empty until its controller says.
std::string published_address(const api::Object& object);

}  // namespace sparkops::route
