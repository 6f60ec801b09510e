#include "route/profile.hpp"

namespace sparkops::route {
namespace {

const std::string kong = "konghq.com/";

}  // namespace

/// Kong reads neither a route's timeouts nor a port's appProtocol.
void configure_kong_gateway(const Need& need, ControllerConfig& config) {
  annotate(config.service, kong, {{"read-timeout", "3600000"}, {"write-timeout", "3600000"}});
  if (need.traits.grpc) config.service[kong + "protocol"] = "grpc";
  if (need.pod_speaks_tls) config.service[kong + "protocol"] = need.traits.grpc ? "grpcs" : "https";
  config.speaks_tls_to_pod = true;
  if (need.traits.grpc && !need.tls)
    config.warnings.emplace_back(
        "carries gRPC without TLS only if an administrator turns on http2 for its plain listener");
}

void configure_kong(const Need& need, ControllerConfig& config) {
  configure_kong_gateway(need, config);
  if (need.traits.grpc) config.ingress[kong + "protocols"] = need.tls ? "grpcs" : "grpc";
  if (!need.prefix.empty()) config.ingress[kong + "strip-path"] = "true";
  config.strips_prefix = true;
}

}  // namespace sparkops::route
