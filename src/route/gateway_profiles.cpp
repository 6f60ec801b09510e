// One row for each Gateway controller. docs/internals/routes.md has the reasons.
#include <algorithm>

#include "route/profile.hpp"

namespace sparkops::route {

const std::vector<GatewayProfile>& gateway_profiles() {
  using namespace api::types;
  static const std::vector<GatewayProfile> table{
      {.name = "standard"},
      {.name = "traefik",
       .controller = "traefik.io/gateway-controller",
       .usual_classes = {"traefik"},
       .configure = configure_traefik_gateway},
      {.name = "istio", .controller = "istio.io/gateway-controller", .usual_classes = {"istio"}},
      // Envoy ends a response after 15 s, and only an HTTPRoute can lift that.
      {.name = "envoy-gateway",
       .controller = "gateway.envoyproxy.io/gatewayclass-controller",
       .usual_classes = {"envoy-gateway"},
       .features = {.grpc_route = false},
       .configure = configure_envoy_gateway},
      {.name = "contour",
       .controller = "projectcontour.io/gateway-controller",
       .usual_classes = {"contour"},
       .features = {.grpc_route = false},
       .configure = configure_contour_gateway},
      {.name = "kong",
       .controller = "konghq.com/kic-gateway-controller",
       .usual_classes = {"kong"},
       .features = {.timeouts = false},
       .configure = configure_kong_gateway},
      {.name = "gke",
       .controller = "networking.gke.io/gateway",
       .usual_classes = {"gke-l7-"},
       .features = {.grpc_route = false, .timeouts = false},
       .is_cloud = true,
       .policies = {gcp_backend_policy, health_check_policy},
       .configure = configure_gke_gateway},
      // A header filter would stop the whole Gateway, and our redirects would use up a seventh of its 100 rules.
      {.name = "alb",
       .controller = "gateway.k8s.aws/alb",
       .features = {.timeouts = false, .redirects = false, .header_filter = false},
       .is_cloud = true,
       .grpc_needs_tls = true,
       .policies = {target_group},
       .configure = configure_alb_gateway},
      {.name = "vpc-lattice",
       .controller = "application-networking.k8s.aws/gateway-api-controller",
       .usual_classes = {"amazon-vpc-lattice"},
       .features = {.timeouts = false, .rewrites = false, .redirects = false, .header_filter = false},
       .is_cloud = true,
       .grpc_needs_tls = true,
       .configure = configure_lattice}};
  return table;
}

const GatewayProfile* gateway_profile_named(std::string_view name) {
  const auto found = std::ranges::find_if(gateway_profiles(), [&](const GatewayProfile& profile) {
    return !name.empty() && (profile.name == name || profile.controller == name);
  });
  return found == gateway_profiles().end() ? nullptr : &*found;
}

std::vector<std::string> gateway_controller_names() {
  std::vector<std::string> names;
  for (const GatewayProfile& profile : gateway_profiles()) names.push_back(profile.name);
  return names;
}

}  // namespace sparkops::route
