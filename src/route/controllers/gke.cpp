// GKE's Ingress and Gateway controllers.
#include "route/profile.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::route {
namespace {

const std::string google = "cloud.google.com/";

/// A BackendConfig that someone else named on the Service may hold a login, so it is never replaced.
bool has_users_backend_config(const Need& need, const std::string& ours) {
  const std::string named = need.request.service_annotation(google + "backend-config");
  return named.empty() ? !need.request.service_annotation("beta." + google + "backend-config").empty() : named != ours;
}

void add_backend_config(const Need& need, ControllerConfig& config) {
  const std::string naming_ours = json::dump({{"default", need.name}});
  if (has_users_backend_config(need, naming_ours)) {
    config.notes.push_back(
        fmt::format("uses the BackendConfig that you named on service/{}, which needs a timeoutSec, and a health check "
                    "that gets 200",
                    need.service));
    return;
  }
  Json backend = api::new_manifest({api::types::backend_config, need.ns, need.name});
  backend["spec"]["timeoutSec"] = an_hour;
  if (need.health_path.empty()) {
    config.warnings.push_back(fmt::format(
        "takes port {} for healthy only if / answers 200, or the path of an HTTP readiness probe on it", need.port));
  } else {
    backend["spec"]["healthCheck"] = {{"type", need.pod_speaks_tls ? "HTTPS" : "HTTP"},
                                      {"requestPath", need.health_path}};
  }
  config.policies.push_back({api::types::backend_config, std::move(backend)});
  config.service[google + "backend-config"] = naming_ours;
}

Json gke_health_check(const Need& need) {
  Json check = {{"portSpecification", "USE_SERVING_PORT"}};
  if (need.health_path.empty()) return {{"type", "TCP"}, {"tcpHealthCheck", check}};
  check["requestPath"] = need.health_path;
  return need.pod_speaks_tls ? Json{{"type", "HTTPS"}, {"httpsHealthCheck", check}}
                             : Json{{"type", "HTTP"}, {"httpHealthCheck", check}};
}

}  // namespace

void configure_gke(const Need& need, ControllerConfig& config) {
  config.class_by_annotation = true;
  config.balancer = {.is_cloud = true,
                     .is_internal = need.class_name == "gce-internal",
                     .host_rule = HostRule{"each Ingress gets a balancer of its own, of which DNS names only one",
                                           "Choose another host, or use --gateway."}};
  if (need.traits.grpc) {
    config.cannot = "speaks HTTP/2 only to pods that have TLS, so it cannot carry this gRPC; use --gateway";
    return;
  }
  // GKE refuses a ClusterIP Service without the NEG annotation, and adds it by itself only on some clusters.
  const std::string groups = need.request.service_annotation(google + "neg");
  const bool has_groups = json::boolean(json::parse_or_null(groups), "ingress").value_or(false);
  config.service[google + "neg"] = has_groups ? groups : R"({"ingress":true})";
  if (need.pod_speaks_tls)
    config.service[google + "app-protocols"] = json::dump({{name_of(need.request.endpoint.name), "HTTPS"}});
  config.speaks_tls_to_pod = true;
  add_backend_config(need, config);
}

void configure_gke_gateway(const Need& need, ControllerConfig& config) {
  const Json target = {{"group", ""}, {"kind", "Service"}, {"name", need.service}};
  add_policy(need, api::types::gcp_backend_policy, {{"targetRef", target}, {"default", {{"timeoutSec", an_hour}}}},
             config);
  add_policy(need, api::types::health_check_policy,
             {{"targetRef", target}, {"default", {{"config", gke_health_check(need)}}}}, config);
  config.speaks_tls_to_pod = !need.traits.grpc;
  config.balancer.is_internal = text::contains_any(need.class_name, {"rilb", "internal"});
  if (need.traits.grpc || !need.prefix.empty()) {
    config.notes.push_back(fmt::format("does not promise to {}; `expose` calls the route to see whether it works",
                                       need.traits.grpc ? "carry gRPC to a pod without TLS" : "strip a sub-path"));
  }
  if (need.traits.grpc && need.request.endpoint.backend.lasting_service)
    config.cannot = "carries gRPC only to a Service that says h2c, and the operator's does not";
}

}  // namespace sparkops::route
