#include "route/profile.hpp"

namespace sparkops::route {

void configure_contour_gateway(const Need& need, ControllerConfig& config) {
  config.speaks_tls_to_pod = !need.traits.grpc;
  if (need.traits.streams_requests)
    config.warnings.emplace_back(
        "ends a stream that is quiet for 5 min unless an administrator raises stream-idle-timeout");
}

void configure_contour(const Need& need, ControllerConfig& config) {
  configure_contour_gateway(need, config);
  config.ingress["projectcontour.io/response-timeout"] = "infinity";
  if (need.traits.websockets) config.ingress["projectcontour.io/websocket-routes"] = "/";
}

}  // namespace sparkops::route
