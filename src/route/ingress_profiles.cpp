// One row for each ingress controller, and a function for those that need no file in controllers/.
#include <algorithm>

#include "route/profile.hpp"

namespace sparkops::route {
namespace {

void warn_of_haproxy(const Need& need, Dressing& dressing) {
  if (need.traits.grpc && !need.tls)
    dressing.warnings.emplace_back("offers HTTP/2 during the TLS handshake, and may not carry gRPC without TLS");
  if (need.traits.streams_requests)
    dressing.warnings.emplace_back(
        "ends a quiet stream after 50 s unless an administrator raises timeout-client in its ConfigMap");
  dressing.speaks_tls_to_pod = dressing.strips_prefix = dressing.sets_context_header = true;
}

void dress_for_haproxy(const Need& need, Dressing& dressing) {
  const std::string prefix = "haproxy.org/";
  dressing.ingress[prefix + "timeout-server"] = "1h";
  if (need.traits.grpc) dressing.ingress[prefix + "server-proto"] = "h2";
  if (need.pod_speaks_tls) dressing.ingress[prefix + "server-ssl"] = "true";
  if (!need.prefix.empty()) dressing.ingress[prefix + "path-rewrite"] = path_pattern(need.prefix) + "/(.*) /\\1";
  if (need.wants_context_header) dressing.ingress[prefix + "request-set-header"] = "X-Forwarded-Context " + need.prefix;
  warn_of_haproxy(need, dressing);
}

void dress_for_haproxy_ingress(const Need& need, Dressing& dressing) {
  const std::string prefix = "haproxy-ingress.github.io/";
  dressing.ingress[prefix + "timeout-server"] = "1h";
  if (need.traits.grpc) dressing.ingress[prefix + "backend-protocol"] = "h2";
  if (need.pod_speaks_tls) dressing.ingress[prefix + "backend-protocol"] = need.traits.grpc ? "h2-ssl" : "h1-ssl";
  if (!need.prefix.empty()) dressing.ingress[prefix + "rewrite-target"] = "/";
  if (need.wants_context_header) dressing.ingress[prefix + "headers"] = "X-Forwarded-Context: " + need.prefix;
  warn_of_haproxy(need, dressing);
}

void dress_for_istio(const Need& need, Dressing& dressing) {
  if (need.tls)
    dressing.warnings.emplace_back("reads the TLS Secret from the namespace of its gateway, and not from this one");
}

void dress_for_cilium(const Need& need, Dressing& dressing) {
  dressing.ingress["ingress.cilium.io/request-timeout"] = "0s";
  if (need.traits.grpc && need.tls)
    dressing.cannot =
        "does not carry gRPC over TLS on an Ingress; use --gateway, with gatewayAPI.enableAlpn set by an administrator";
}

void dress_for_azure(const Need& need, Dressing& dressing) {
  const std::string prefix = "appgw.ingress.kubernetes.io/";
  dressing.ingress[prefix + "request-timeout"] = "3600";
  dressing.balancer = {.is_cloud = true, .is_internal = need.request.annotation(prefix + "use-private-ip") == "true"};
  if (need.traits.grpc) dressing.cannot = only_http1;
  if (!need.prefix.empty()) dressing.ingress[prefix + "backend-path-prefix"] = "/";
  dressing.strips_prefix = true;
}

void dress_for_openshift(const Need& need, Dressing& dressing) {
  const std::string prefix = "haproxy.router.openshift.io/";
  annotate(dressing.ingress, prefix, {{"timeout", "1h"}, {"timeout-tunnel", "1h"}});
  dressing.app_protocol = need.traits.grpc ? "h2c" : "http";
  if (need.traits.grpc)
    dressing.warnings.emplace_back("carries gRPC only if an administrator sets default-enable-http2");
  if (need.traits.grpc && !need.tls) dressing.cannot = grpc_needs_tls;
  if (need.hosts.empty()) dressing.cannot = "needs a host";
  if (need.path_type == "Exact") dressing.cannot = "skips Exact paths; use Prefix";
  if (!need.prefix.empty()) dressing.ingress[prefix + "rewrite-target"] = "/";
  dressing.strips_prefix = true;
}

}  // namespace

const std::vector<IngressProfile>& ingress_profiles() {
  static const std::vector<IngressProfile> table{
      {"traefik",
       {"traefik.io/ingress-controller"},
       {"traefik"},
       dress_for_traefik,
       false,
       {"traefik.ingress.kubernetes.io/router.tls", "traefik.ingress.kubernetes.io/router.tls.certresolver"}},
      {"ingress-nginx", {"k8s.io/ingress-nginx"}, {"nginx", "ingress-nginx"}, dress_for_ingress_nginx},
      {"aks-routing",
       {"webapprouting.kubernetes.azure.com/", "approuting.kubernetes.azure.com/"},
       {"webapprouting.kubernetes.azure.com"},
       dress_for_aks_routing},
      {"f5-nginx", {"nginx.org/ingress-controller"}, {}, dress_for_f5_nginx},
      {"haproxy", {"haproxy.org/ingress-controller"}, {"haproxy"}, dress_for_haproxy},
      {"haproxy-ingress", {"haproxy-ingress.github.io/controller"}, {}, dress_for_haproxy_ingress},
      {"contour", {"projectcontour.io/"}, {"contour"}, dress_for_contour, true},
      {"istio", {"istio.io/ingress-controller"}, {"istio"}, dress_for_istio},
      {"kong", {"ingress-controllers.konghq.com/kong"}, {"kong"}, dress_for_kong},
      {"cilium", {"cilium.io/ingress-controller"}, {"cilium"}, dress_for_cilium},
      {"alb", {"ingress.k8s.aws/alb"}, {"alb"}, dress_for_alb},
      {"eks-auto", {"eks.amazonaws.com/alb"}, {}, dress_for_eks_auto},
      {"gke",
       {"networking.gke.io/"},
       {"gce", "gce-internal", "gce-regional-external"},
       dress_for_gke,
       true,
       {"networking.gke.io/managed-certificates", "ingress.gcp.kubernetes.io/pre-shared-cert"}},
      {"azure",
       {"azure/application-gateway"},
       {"azure-application-gateway"},
       dress_for_azure,
       false,
       {"appgw.ingress.kubernetes.io/appgw-ssl-certificate"}},
      {"openshift",
       {"openshift.io/ingress-to-route"},
       {"openshift-default"},
       dress_for_openshift,
       false,
       {"route.openshift.io/termination"}},
      {"skipper", {}, {"skipper"}, dress_for_skipper, true}};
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
