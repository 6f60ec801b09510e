// One function and one row for each ingress controller. A warning or a `cannot` continues "The controller NAME ...".
#include <algorithm>

#include "route/profile.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/route/route.hpp"

namespace sparkops::route {
namespace {

const std::string needs_tls = "carries gRPC only over TLS; add --tls-secret";

void annotate(StringMap& annotations, const std::string& prefix, const StringMap& values) {
  for (const auto& [key, value] : values) annotations[prefix + key] = value;
}

void dress_for_f5_nginx(const Need& need, Dressing& dressing) {
  const std::string prefix = "nginx.org/";
  annotate(dressing.ingress, prefix,
           {{"proxy-read-timeout", "3600s"}, {"proxy-send-timeout", "3600s"}, {"client-max-body-size", "0"}});
  if (need.hosts.empty()) dressing.cannot = "needs a host";
  if (need.traits.websockets) dressing.ingress[prefix + "websocket-services"] = need.service;
  if (need.traits.grpc) {
    dressing.ingress[prefix + "grpc-services"] = need.service;
    dressing.warnings.emplace_back(
        "ignores gRPC unless an administrator sets http2 in its ConfigMap, and limits a gRPC request stream to 1 MiB");
    if (!need.tls) dressing.cannot = needs_tls;
  }
  if (need.traits.streams_requests)
    dressing.warnings.emplace_back(
        "drops Ray Client's client_id header unless an administrator turns on underscores_in_headers");
  if (need.prefix.empty()) return;
  dressing.path = need.prefix + "/";
  dressing.ingress[prefix + "rewrites"] = fmt::format("serviceName={} rewrite=/", need.service);
  if (need.wants_context_header) dressing.ingress[prefix + "proxy-set-headers"] = "X-Forwarded-Context: " + need.prefix;
  dressing.strips_prefix = dressing.sets_context_header = true;
  dressing.redirects = need.traits.pages.empty();
}

void warn_of_haproxy(const Need& need, Dressing& dressing) {
  if (need.traits.grpc && !need.tls)
    dressing.warnings.emplace_back("offers HTTP/2 during the TLS handshake, and may not carry gRPC without TLS");
  if (need.traits.streams_requests)
    dressing.warnings.emplace_back(
        "ends a quiet stream after 50 s unless an administrator raises timeout-client in its ConfigMap");
  dressing.strips_prefix = dressing.sets_context_header = true;
}

void dress_for_haproxy(const Need& need, Dressing& dressing) {
  const std::string prefix = "haproxy.org/";
  dressing.ingress[prefix + "timeout-server"] = "1h";
  if (need.traits.grpc) dressing.ingress[prefix + "server-proto"] = "h2";
  if (!need.prefix.empty()) dressing.ingress[prefix + "path-rewrite"] = path_pattern(need.prefix) + "/(.*) /\\1";
  if (need.wants_context_header) dressing.ingress[prefix + "request-set-header"] = "X-Forwarded-Context " + need.prefix;
  warn_of_haproxy(need, dressing);
}

void dress_for_haproxy_ingress(const Need& need, Dressing& dressing) {
  const std::string prefix = "haproxy-ingress.github.io/";
  dressing.ingress[prefix + "timeout-server"] = "1h";
  if (need.traits.grpc) dressing.ingress[prefix + "backend-protocol"] = "h2";
  if (!need.prefix.empty()) dressing.ingress[prefix + "rewrite-target"] = "/";
  if (need.wants_context_header) dressing.ingress[prefix + "headers"] = "X-Forwarded-Context: " + need.prefix;
  warn_of_haproxy(need, dressing);
}

void dress_for_contour(const Need& need, Dressing& dressing) {
  dressing.ingress["projectcontour.io/response-timeout"] = "infinity";
  if (need.traits.websockets) dressing.ingress["projectcontour.io/websocket-routes"] = "/";
  if (need.traits.streams_requests)
    dressing.warnings.emplace_back(
        "ends a stream that is quiet for 5 min unless an administrator raises stream-idle-timeout");
}

void dress_for_istio(const Need& need, Dressing& dressing) {
  if (need.tls)
    dressing.warnings.emplace_back("reads the TLS Secret from the namespace of its gateway, and not from this one");
}

void dress_for_kong(const Need& need, Dressing& dressing) {
  const std::string prefix = "konghq.com/";
  annotate(dressing.service, prefix, {{"read-timeout", "3600000"}, {"write-timeout", "3600000"}});
  if (need.traits.grpc) {
    dressing.service[prefix + "protocol"] = "grpc";
    dressing.ingress[prefix + "protocols"] = need.tls ? "grpcs" : "grpc";
    if (!need.tls)
      dressing.warnings.emplace_back(
          "carries gRPC without TLS only if an administrator turns on http2 for its plain listener");
  }
  if (!need.prefix.empty()) dressing.ingress[prefix + "strip-path"] = "true";
  dressing.strips_prefix = true;
}

void dress_for_cilium(const Need& need, Dressing& dressing) {
  dressing.ingress["ingress.cilium.io/request-timeout"] = "0s";
  if (need.traits.grpc && need.tls)
    dressing.cannot =
        "does not carry gRPC over TLS on an Ingress; use --gateway, with gatewayAPI.enableAlpn set by an administrator";
}

void dress_for_alb(const Need& need, Dressing& dressing) {
  const std::string prefix = "alb.ingress.kubernetes.io/";
  annotate(dressing.ingress, prefix,
           {{"target-type", "ip"}, {"load-balancer-attributes", "idle_timeout.timeout_seconds=4000"}});
  if (need.tls || need.traits.grpc) dressing.ingress[prefix + "listen-ports"] = R"([{"HTTPS":443}])";
  dressing.always_tls = need.traits.grpc;
  if (need.traits.grpc) {
    annotate(dressing.ingress, prefix, {{"backend-protocol-version", "GRPC"}, {"success-codes", "0-99"}});
  } else {
    dressing.ingress[prefix + "healthcheck-path"] = need.traits.health_path;
  }
  if (need.tls || need.traits.grpc)
    dressing.warnings.emplace_back(
        "takes its certificate from ACM, by the host's name or the annotation certificate-arn, and never from a "
        "Secret");
  if (need.prefix.empty()) return;
  const Json rewrite = {{"regex", "^" + path_pattern(need.prefix) + "/(.*)$"}, {"replace", "/$1"}};
  const Json transform = {{"type", "url-rewrite"}, {"urlRewriteConfig", {{"rewrites", Json::array({rewrite})}}}};
  dressing.ingress[prefix + "transforms." + need.service] = json::dump(Json::array({transform}));
  dressing.warnings.emplace_back("strips a sub-path only from release 2.14.1");
  dressing.strips_prefix = true;
}

void dress_for_gke(const Need& need, Dressing& dressing) {
  dressing.class_by_annotation = true;
  if (need.traits.grpc)
    dressing.cannot = "speaks HTTP/2 only to pods that have TLS, so it cannot carry this gRPC; use --gateway";
  dressing.warnings.emplace_back(
      "ends requests and websockets after 30 s unless the Service names a BackendConfig with a longer timeoutSec");
}

void dress_for_azure(const Need& need, Dressing& dressing) {
  const std::string prefix = "appgw.ingress.kubernetes.io/";
  dressing.ingress[prefix + "request-timeout"] = "3600";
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
  if (need.traits.grpc && !need.tls) dressing.cannot = needs_tls;
  if (need.hosts.empty()) dressing.cannot = "needs a host";
  if (need.path_type == "Exact") dressing.cannot = "skips Exact paths; use Prefix";
  if (!need.prefix.empty()) dressing.ingress[prefix + "rewrite-target"] = "/";
  dressing.strips_prefix = true;
}

}  // namespace

const std::vector<Profile>& profiles() {
  static const std::vector<Profile> table{
      {"traefik", "traefik.io/ingress-controller", {"traefik"}, dress_for_traefik},
      {"ingress-nginx", "k8s.io/ingress-nginx", {"nginx", "ingress-nginx"}, dress_for_ingress_nginx},
      {"f5-nginx", "nginx.org/ingress-controller", {}, dress_for_f5_nginx},
      {"haproxy", "haproxy.org/ingress-controller", {"haproxy"}, dress_for_haproxy},
      {"haproxy-ingress", "haproxy-ingress.github.io/controller", {}, dress_for_haproxy_ingress},
      {"contour", "projectcontour.io/", {"contour"}, dress_for_contour, true},
      {"istio", "istio.io/ingress-controller", {"istio"}, dress_for_istio},
      {"kong", "ingress-controllers.konghq.com/kong", {"kong"}, dress_for_kong},
      {"cilium", "cilium.io/ingress-controller", {"cilium"}, dress_for_cilium},
      {"alb", "ingress.k8s.aws/alb", {"alb"}, dress_for_alb},
      {"gke", "networking.gke.io/", {"gce", "gce-internal"}, dress_for_gke, true},
      {"azure", "azure/application-gateway", {"azure-application-gateway"}, dress_for_azure},
      {"openshift", "openshift.io/ingress-to-route", {"openshift-default"}, dress_for_openshift},
      {"skipper", "", {"skipper"}, dress_for_skipper, true}};
  return table;
}

const Profile* profile_named(std::string_view name) {
  const auto found = std::ranges::find_if(profiles(), [&](const Profile& profile) {
    return profile.name == name || (!profile.controller.empty() && name.starts_with(profile.controller)) ||
           std::ranges::find(profile.usual_classes, name) != profile.usual_classes.end();
  });
  return found == profiles().end() ? nullptr : &*found;
}

const Profile* profile_of(const api::Object& ingress_class) {
  if (const Profile* profile = profile_named(json::text(ingress_class.body, "spec.controller"))) return profile;
  const Profile* namesake = profile_named(ingress_class.meta.name);
  return namesake != nullptr && namesake->goes_by_class_name ? namesake : nullptr;
}

std::vector<std::string> controller_names() {
  std::vector<std::string> names;
  for (const Profile& profile : profiles()) names.push_back(profile.name);
  return names;
}

bool has_profile(const api::Object& ingress_class) {
  return profile_of(ingress_class) != nullptr;
}

std::string path_pattern(const std::string& path) {
  return text::replace_all(path, ".", "[.]");
}

std::string pages_pattern(const Need& need) {
  return fmt::format("{}/(?:{})", path_pattern(need.prefix), text::join(need.traits.pages, "|"));
}

}  // namespace sparkops::route
