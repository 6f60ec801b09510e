#include "route/profile.hpp"
#include "sparkops/base/format.hpp"

namespace sparkops::route {
namespace {

const std::string nginx = "nginx.ingress.kubernetes.io/";

/// A redirect must be an absolute URL, and applies to a whole Ingress, so each host gets one of its own.
void add_redirect(const Need& need, const std::string& host, ControllerConfig& config) {
  const std::string& landing = *need.traits.landing;
  Json ingress = api::new_manifest(
      {api::types::ingress, need.ns, fmt::format("{}-landing-{}", need.name, config.extras.size() + 1)});
  ingress["metadata"]["annotations"] = {
      {nginx + "use-regex", "true"},
      {nginx + "temporal-redirect",
       fmt::format("{}://{}{}/{}", need.tls ? "https" : "http", host, need.prefix, landing)}};
  const Json path = {
      {"path", path_pattern(need.prefix) + (landing.empty() ? "$" : "/?$")},
      {"pathType", "ImplementationSpecific"},
      {"backend", {{"service", {{"name", need.service}, {"port", {{"number", need.request.service_port()}}}}}}}};
  ingress["spec"]["rules"] = Json::array({{{"host", host}, {"http", {{"paths", Json::array({path})}}}}});
  config.extras.push_back({api::types::ingress, std::move(ingress)});
}

void configure_any_nginx(const Need& need, ControllerConfig& config) {
  config.ingress = {
      {nginx + "proxy-read-timeout", "3600"}, {nginx + "proxy-send-timeout", "3600"}, {nginx + "proxy-body-size", "0"}};
  if (need.traits.grpc) config.ingress[nginx + "backend-protocol"] = "GRPC";
  if (need.pod_speaks_tls) config.ingress[nginx + "backend-protocol"] = need.traits.grpc ? "GRPCS" : "HTTPS";
  config.speaks_tls_to_pod = true;
  if (need.traits.grpc && !need.tls)
    config.warnings.emplace_back("documents gRPC only with TLS; without it, it needs release 1.10 or later");
  if (need.prefix.empty()) return;
  // nginx tries the longest pattern first, so this pattern must not match the path that redirects to the landing page.
  const bool lands_deeper = need.traits.landing && !need.traits.landing->empty();
  config.path = path_pattern(need.prefix) + (lands_deeper ? "/(.+)" : "/(.*)");
  config.path_type = "ImplementationSpecific";
  config.ingress.insert({{nginx + "use-regex", "true"}, {nginx + "rewrite-target", "/$1"}});
  config.strips_prefix = config.redirects = true;
  for (const std::string& host : need.hosts) {
    if (need.traits.landing && !host.starts_with('*')) add_redirect(need, host, config);
  }
}

}  // namespace

void configure_ingress_nginx(const Need& need, ControllerConfig& config) {
  configure_any_nginx(need, config);
  if (need.traits.streams_requests) {
    config.warnings.emplace_back(
        "drops Ray Client's client_id header unless an administrator sets enable-underscores-in-headers in its "
        "ConfigMap, and ends quiet streams after client-body-timeout");
  }
}

void configure_aks_routing(const Need& need, ControllerConfig& config) {
  configure_any_nginx(need, config);
  if (need.traits.streams_requests)
    config.cannot = "drops Ray Client's client_id header, and has no setting to keep it";
}

}  // namespace sparkops::route
