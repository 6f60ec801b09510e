#include "route/profile.hpp"

namespace sparkops::route {

void dress_for_contour_gateway(const Need& need, Dressing& dressing) {
  dressing.speaks_tls_to_pod = !need.traits.grpc;
  if (need.traits.streams_requests)
    dressing.warnings.emplace_back(
        "ends a stream that is quiet for 5 min unless an administrator raises stream-idle-timeout");
}

void dress_for_contour(const Need& need, Dressing& dressing) {
  dress_for_contour_gateway(need, dressing);
  dressing.ingress["projectcontour.io/response-timeout"] = "infinity";
  if (need.traits.websockets) dressing.ingress["projectcontour.io/websocket-routes"] = "/";
}

}  // namespace sparkops::route
