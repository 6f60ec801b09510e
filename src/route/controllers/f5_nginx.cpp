#include <algorithm>

#include "route/claims.hpp"
#include "route/profile.hpp"
#include "sparkops/base/format.hpp"

namespace sparkops::route {
namespace {

const std::string f5 = "nginx.org/";
const std::string mergeable = f5 + "mergeable-ingress-type";

/// The host's master Ingress in this namespace. A master outlives any one resource, so we never make one.
const api::Object* master_of(const Need& need) {
  for (const auto& [name, ingress] : need.request.snapshot.related->all(api::types::ingress)) {
    const Json::array_t& rules = json::list(ingress.body, "spec.rules");
    if (ingress.meta.annotation(mergeable) == "master" && !rules.empty() &&
        class_of_ingress(ingress.body) == need.class_name &&
        std::ranges::count(need.hosts, json::text(rules.front(), "host")) > 0)
      return &ingress;
  }
  return nullptr;
}

/// A host belongs to its oldest Ingress, unless that is a master and the others are its minions.
void share_host(const Need& need, ControllerConfig& config) {
  HostRule& rule = config.balancer.host_rule.emplace(HostRule{
      .cause = "F5's NGINX gives a host to its oldest Ingress alone",
      .hint = fmt::format("Choose another host. If that Ingress is a master, join it with --annotation {}=minion, and "
                          "give its --tls-secret, if it has one.",
                          mergeable),
      .key = mergeable});
  const api::Object* master = master_of(need);
  if (master == nullptr && need.request.annotation(mergeable) != "minion") return;
  rule.values = {"master", "minion"};
  config.ingress[mergeable] = "minion";
  config.takes_no_tls_entry = true;
  const bool has_tls = master != nullptr ? !json::list(master->body, "spec.tls").empty() : need.tls;
  config.front = {has_tls ? 443 : 80, has_tls};
  if (master != nullptr) config.notes.push_back("has the host and its certificate in " + master->ref().brief());
  if (need.hosts.size() > 1) config.cannot = "lets a minion have only one host";
}

}  // namespace

void configure_f5_nginx(const Need& need, ControllerConfig& config) {
  annotate(config.ingress, f5,
           {{"proxy-read-timeout", "3600s"}, {"proxy-send-timeout", "3600s"}, {"client-max-body-size", "0"}});
  share_host(need, config);
  if (need.hosts.empty()) config.cannot = "needs a host";
  if (need.traits.websockets) config.ingress[f5 + "websocket-services"] = need.service;
  if (need.pod_speaks_tls) config.ingress[f5 + "ssl-services"] = need.service;
  config.speaks_tls_to_pod = true;
  if (need.traits.grpc) {
    config.ingress[f5 + "grpc-services"] = need.service;
    config.warnings.emplace_back(
        "ignores gRPC unless an administrator sets http2 in its ConfigMap, and limits a gRPC request stream to 1 MiB");
    if (!(config.front ? config.front->tls : need.tls)) config.cannot = grpc_needs_tls;
  }
  if (need.traits.streams_requests)
    config.warnings.emplace_back(
        "drops Ray Client's client_id header unless an administrator turns on underscores_in_headers");
  if (need.prefix.empty()) return;
  config.path = need.prefix + "/";
  config.ingress[f5 + "rewrites"] = fmt::format("serviceName={} rewrite=/", need.service);
  if (need.wants_context_header) config.ingress[f5 + "proxy-set-headers"] = "X-Forwarded-Context: " + need.prefix;
  config.strips_prefix = config.sets_context_header = true;
  config.redirects = need.traits.pages.empty();
}

}  // namespace sparkops::route
