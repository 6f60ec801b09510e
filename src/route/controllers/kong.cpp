#include "route/profile.hpp"

namespace sparkops::route {
namespace {

const std::string kong = "konghq.com/";

}  // namespace

/// It reads neither a route's timeouts nor a port's appProtocol.
void dress_for_kong_gateway(const Need& need, Dressing& dressing) {
  annotate(dressing.service, kong, {{"read-timeout", "3600000"}, {"write-timeout", "3600000"}});
  if (need.traits.grpc) dressing.service[kong + "protocol"] = "grpc";
  if (need.pod_speaks_tls) dressing.service[kong + "protocol"] = need.traits.grpc ? "grpcs" : "https";
  dressing.speaks_tls_to_pod = true;
  if (need.traits.grpc && !need.tls)
    dressing.warnings.emplace_back(
        "carries gRPC without TLS only if an administrator turns on http2 for its plain listener");
}

void dress_for_kong(const Need& need, Dressing& dressing) {
  dress_for_kong_gateway(need, dressing);
  if (need.traits.grpc) dressing.ingress[kong + "protocols"] = need.tls ? "grpcs" : "grpc";
  if (!need.prefix.empty()) dressing.ingress[kong + "strip-path"] = "true";
  dressing.strips_prefix = true;
}

}  // namespace sparkops::route
