#include "route/profile.hpp"
#include "sparkops/base/format.hpp"

namespace sparkops::route {
namespace {

const std::string nginx = "nginx.ingress.kubernetes.io/";

/// A redirect must be an absolute URL, and applies to a whole Ingress, so each host gets one of its own.
void add_redirect(const Need& need, const std::string& host, Dressing& dressing) {
  const std::string& landing = *need.traits.landing;
  Json ingress = api::new_manifest(
      {api::types::ingress, need.ns, fmt::format("{}-landing-{}", need.name, dressing.extras.size() + 1)});
  ingress["metadata"]["annotations"] = {
      {nginx + "use-regex", "true"},
      {nginx + "temporal-redirect",
       fmt::format("{}://{}{}/{}", need.tls ? "https" : "http", host, need.prefix, landing)}};
  const Json path = {{"path", path_pattern(need.prefix) + (landing.empty() ? "$" : "/?$")},
                     {"pathType", "ImplementationSpecific"},
                     {"backend", {{"service", {{"name", need.service}, {"port", {{"number", need.port}}}}}}}};
  ingress["spec"]["rules"] = Json::array({{{"host", host}, {"http", {{"paths", Json::array({path})}}}}});
  dressing.extras.push_back({api::types::ingress, std::move(ingress)});
}

void dress_for_any_nginx(const Need& need, Dressing& dressing) {
  dressing.ingress = {
      {nginx + "proxy-read-timeout", "3600"}, {nginx + "proxy-send-timeout", "3600"}, {nginx + "proxy-body-size", "0"}};
  if (need.traits.grpc) dressing.ingress[nginx + "backend-protocol"] = "GRPC";
  if (need.pod_speaks_tls) dressing.ingress[nginx + "backend-protocol"] = need.traits.grpc ? "GRPCS" : "HTTPS";
  dressing.speaks_tls_to_pod = true;
  if (need.traits.grpc && !need.tls)
    dressing.warnings.emplace_back("documents gRPC only with TLS; without it, it needs release 1.10 or later");
  if (need.prefix.empty()) return;
  // nginx tries the longest pattern first, so the landing page's must not also match this one.
  const bool lands_deeper = need.traits.landing && !need.traits.landing->empty();
  dressing.path = path_pattern(need.prefix) + (lands_deeper ? "/(.+)" : "/(.*)");
  dressing.path_type = "ImplementationSpecific";
  dressing.ingress.insert({{nginx + "use-regex", "true"}, {nginx + "rewrite-target", "/$1"}});
  dressing.strips_prefix = dressing.redirects = true;
  for (const std::string& host : need.hosts) {
    if (need.traits.landing && !host.starts_with('*')) add_redirect(need, host, dressing);
  }
}

}  // namespace

void dress_for_ingress_nginx(const Need& need, Dressing& dressing) {
  dress_for_any_nginx(need, dressing);
  if (need.traits.streams_requests) {
    dressing.warnings.emplace_back(
        "drops Ray Client's client_id header unless an administrator sets enable-underscores-in-headers in its "
        "ConfigMap, and ends quiet streams after client-body-timeout");
  }
}

void dress_for_aks_routing(const Need& need, Dressing& dressing) {
  dress_for_any_nginx(need, dressing);
  if (need.traits.streams_requests)
    dressing.cannot = "drops Ray Client's client_id header, and has no setting to keep it";
}

}  // namespace sparkops::route
