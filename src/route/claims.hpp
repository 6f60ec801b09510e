#pragma once

#include "sparkops/model/plan.hpp"

namespace sparkops::route {

/// One host and path that an Ingress or a Gateway route takes for itself.
struct Claim {
  std::string class_name;  // An Ingress's. Empty may be any.
  api::Ref gateway;
  std::string listener;  // Empty is all.
  std::string host;      // Empty is every host.
  std::string path;      // A pattern is cut down to its plain start. It has no last slash.

  /// As --gateway takes it. Empty for an Ingress.
  [[nodiscard]] std::string gateway_name() const;
  [[nodiscard]] bool shares_balancer_with(const Claim& other) const;
  friend bool operator==(const Claim&, const Claim&) = default;
};

bool is_route(const api::Type& type);
std::vector<Claim> claims_of(const api::Type& type, const Json& route);
/// From spec.ingressClassName, or else from the older annotation.
std::string class_of_ingress(const Json& ingress);
/// From a parentRef of a route in `ns`.
api::Ref parent_named_by(const Json& parent, const std::string& ns);

struct Backend {
  std::string name;  // A Service's, or "KIND/NAME" for an Ingress's resource backend.
  Json port;         // A number or a name.
  bool is_service_port = true;
};
/// Of an Ingress or a Gateway route, in their order.
std::vector<Backend> backends_of(const Json& route_spec);

}  // namespace sparkops::route
