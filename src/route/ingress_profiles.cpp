// One row for each ingress controller, and a function for those that need no file in controllers/.
#include <algorithm>

#include "route/profile.hpp"

namespace sparkops::route {
namespace {

void warn_of_haproxy(const Need& need, ControllerConfig& config) {
  if (need.traits.grpc && !need.tls)
    config.warnings.emplace_back("offers HTTP/2 during the TLS handshake, and may not carry gRPC without TLS");
  if (need.traits.streams_requests)
    config.warnings.emplace_back(
        "ends a quiet stream after 50 s unless an administrator raises timeout-client in its ConfigMap");
  config.speaks_tls_to_pod = config.strips_prefix = config.sets_context_header = true;
}

void configure_haproxy(const Need& need, ControllerConfig& config) {
  const std::string prefix = "haproxy.org/";
  config.ingress[prefix + "timeout-server"] = "1h";
  if (need.traits.grpc) config.ingress[prefix + "server-proto"] = "h2";
  if (need.pod_speaks_tls) config.ingress[prefix + "server-ssl"] = "true";
  if (!need.prefix.empty()) config.ingress[prefix + "path-rewrite"] = path_pattern(need.prefix) + "/(.*) /\\1";
  if (need.wants_context_header) config.ingress[prefix + "request-set-header"] = "X-Forwarded-Context " + need.prefix;
  warn_of_haproxy(need, config);
}

void configure_haproxy_ingress(const Need& need, ControllerConfig& config) {
  const std::string prefix = "haproxy-ingress.github.io/";
  config.ingress[prefix + "timeout-server"] = "1h";
  if (need.traits.grpc) config.ingress[prefix + "backend-protocol"] = "h2";
  if (need.pod_speaks_tls) config.ingress[prefix + "backend-protocol"] = need.traits.grpc ? "h2-ssl" : "h1-ssl";
  if (!need.prefix.empty()) config.ingress[prefix + "rewrite-target"] = "/";
  if (need.wants_context_header) config.ingress[prefix + "headers"] = "X-Forwarded-Context: " + need.prefix;
  warn_of_haproxy(need, config);
}

void configure_istio(const Need& need, ControllerConfig& config) {
  if (need.tls)
    config.warnings.emplace_back("reads the TLS Secret from the namespace of its gateway, and not from this one");
}

void configure_cilium(const Need& need, ControllerConfig& config) {
  config.ingress["ingress.cilium.io/request-timeout"] = "0s";
  if (need.traits.grpc && need.tls)
    config.cannot =
        "does not carry gRPC over TLS on an Ingress; use --gateway, with gatewayAPI.enableAlpn set by an administrator";
}

void configure_azure(const Need& need, ControllerConfig& config) {
  const std::string prefix = "appgw.ingress.kubernetes.io/";
  config.ingress[prefix + "request-timeout"] = "3600";
  config.balancer = {.is_cloud = true, .is_internal = need.request.annotation(prefix + "use-private-ip") == "true"};
  if (need.traits.grpc) config.cannot = only_http1;
  if (!need.prefix.empty()) config.ingress[prefix + "backend-path-prefix"] = "/";
  config.strips_prefix = true;
}

void configure_openshift(const Need& need, ControllerConfig& config) {
  const std::string prefix = "haproxy.router.openshift.io/";
  annotate(config.ingress, prefix, {{"timeout", "1h"}, {"timeout-tunnel", "1h"}});
  config.app_protocol = need.traits.grpc ? "h2c" : "http";
  if (need.traits.grpc) config.warnings.emplace_back("carries gRPC only if an administrator sets default-enable-http2");
  if (need.traits.grpc && !need.tls) config.cannot = grpc_needs_tls;
  if (need.hosts.empty()) config.cannot = "needs a host";
  if (need.path_type == "Exact") config.cannot = "skips Exact paths; use Prefix";
  if (!need.prefix.empty()) config.ingress[prefix + "rewrite-target"] = "/";
  config.strips_prefix = true;
}

}  // namespace

const std::vector<IngressProfile>& ingress_profiles() {
  static const std::vector<IngressProfile> table{
      {"traefik",
       {"traefik.io/ingress-controller"},
       {"traefik"},
       configure_traefik,
       false,
       {"traefik.ingress.kubernetes.io/router.tls", "traefik.ingress.kubernetes.io/router.tls.certresolver"}},
      {"ingress-nginx", {"k8s.io/ingress-nginx"}, {"nginx", "ingress-nginx"}, configure_ingress_nginx},
      {"aks-routing",
       {"webapprouting.kubernetes.azure.com/", "approuting.kubernetes.azure.com/"},
       {"webapprouting.kubernetes.azure.com"},
       configure_aks_routing},
      {"f5-nginx", {"nginx.org/ingress-controller"}, {}, configure_f5_nginx},
      {"haproxy", {"haproxy.org/ingress-controller"}, {"haproxy"}, configure_haproxy},
      {"haproxy-ingress", {"haproxy-ingress.github.io/controller"}, {}, configure_haproxy_ingress},
      {"contour", {"projectcontour.io/"}, {"contour"}, configure_contour, true},
      {"istio", {"istio.io/ingress-controller"}, {"istio"}, configure_istio},
      {"kong", {"ingress-controllers.konghq.com/kong"}, {"kong"}, configure_kong},
      {"cilium", {"cilium.io/ingress-controller"}, {"cilium"}, configure_cilium},
      {"alb", {"ingress.k8s.aws/alb"}, {"alb"}, configure_alb},
      {"eks-auto", {"eks.amazonaws.com/alb"}, {}, configure_eks_auto},
      {"gke",
       {"networking.gke.io/"},
       {"gce", "gce-internal", "gce-regional-external"},
       configure_gke,
       true,
       {"networking.gke.io/managed-certificates", "ingress.gcp.kubernetes.io/pre-shared-cert"}},
      {"azure",
       {"azure/application-gateway"},
       {"azure-application-gateway"},
       configure_azure,
       false,
       {"appgw.ingress.kubernetes.io/appgw-ssl-certificate"}},
      {"openshift",
       {"openshift.io/ingress-to-route"},
       {"openshift-default"},
       configure_openshift,
       false,
       {"route.openshift.io/termination"}},
      {"skipper", {}, {"skipper"}, configure_skipper, true}};
  return table;
}

const IngressProfile* ingress_profile_named(std::string_view name) {
  const auto found = std::ranges::find_if(ingress_profiles(), [&](const IngressProfile& profile) {
    return profile.name == name || std::ranges::count(profile.usual_classes, name) > 0 ||
           std::ranges::any_of(profile.controllers, [&](const std::string& start) { return name.starts_with(start); });
  });
  return found == ingress_profiles().end() ? nullptr : &*found;
}

const IngressProfile* profile_of(const api::Object& ingress_class) {
  if (const IngressProfile* profile = ingress_profile_named(json::text(ingress_class.body, "spec.controller")))
    return profile;
  const IngressProfile* namesake = ingress_profile_named(ingress_class.meta.name);
  return namesake != nullptr && namesake->goes_by_class_name ? namesake : nullptr;
}

std::vector<std::string> ingress_controller_names() {
  std::vector<std::string> names;
  for (const IngressProfile& profile : ingress_profiles()) names.push_back(profile.name);
  return names;
}

bool has_profile(const api::Object& ingress_class) {
  return profile_of(ingress_class) != nullptr;
}

}  // namespace sparkops::route
