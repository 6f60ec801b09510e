#include "route/draft.hpp"

#include <algorithm>

#include "route/claims.hpp"
#include "sparkops/base/format.hpp"

namespace sparkops::route {
namespace {

void judge_sub_path(const Need& need, const ControllerConfig& config, const std::string& controller, Draft& draft) {
  if (!config.strips_prefix) {
    draft.flaw = {fmt::format("the controller {} cannot strip the sub-path {}", controller, need.prefix),
                  "Give the endpoint a host of its own."};
  } else if (need.wants_context_header && !config.sets_context_header) {
    draft.flaw = {
        fmt::format("the controller {} cannot tell the Spark UI of the sub-path, so its links would break", controller),
        fmt::format("Add spark.ui.proxyBase: {} and spark.ui.proxyRedirectUri: / to sparkConf, and run rollout first.",
                    need.prefix)};
  } else if (need.traits.landing && !config.redirects) {
    draft.notes.push_back(model::info(fmt::format(
        "the controller {} does not redirect {}, so use the address as it is printed", controller, need.prefix)));
  }
}

}  // namespace

Draft draft_route(const Request& request) {
  Draft draft = request.route_config.gateway.empty() ? draft_ingress(request) : draft_gateway_route(request);
  for (Address& address : draft.addresses) {
    if (address.tls || !request.route_config.tls_in_front.value_or(false)) continue;
    address.plain_port = std::exchange(address.port, 443);
    address.tls = true;
  }
  return draft;
}

std::vector<Address> live_addresses(Request request) {
  const api::Object& live = *request.live_route();
  model::RouteConfig& standing = request.route_config;
  standing = {.port = standing.port,
              .annotations = live.meta.annotations,
              .tls = model::decode_tls(json::at(live.body, "spec.tls")),
              .tls_in_front = standing.tls_in_front};
  const std::vector<Claim> claims = claims_of(live.type, live.body);
  for (const Claim& claim : claims) {
    if (!claim.host.empty() && std::ranges::count(standing.hosts, claim.host) == 0)
      standing.hosts.push_back(claim.host);
  }
  if (!claims.empty()) {
    standing.path = claims.front().path;
    standing.class_name = claims.front().class_name;
    standing.gateway = claims.front().gateway_name();
  }
  std::vector<Address> addresses = draft_route(request).addresses;
  for (Address& address : addresses) address.route = live.ref();
  return addresses;
}

void apply_config(const Need& need, ControllerConfig config, const std::string& controller, Draft& draft) {
  const auto said = [&](const std::string& remark) { return fmt::format("the controller {} {}", controller, remark); };
  if (!need.prefix.empty()) judge_sub_path(need, config, controller, draft);
  if (need.pod_speaks_tls && !config.speaks_tls_to_pod) {
    draft.flaw = {fmt::format("{} makes port {} speak TLS, and {}", need.request.listener().tls_setting, need.port,
                              said("speaks that only to a pod whose CA it is given")),
                  "Let the port speak plain HTTP, and the route have the certificate."};
  }
  if (need.pod_speaks_tls && config.speaks_tls_to_pod)
    config.notes.push_back(fmt::format("speaks TLS to port {}, and by default checks no certificate there", need.port));
  if (!config.cannot.empty()) draft.flaw = {said(config.cannot)};
  for (const std::string& warning : config.warnings) draft.notes.push_back(model::warning(said(warning)));
  for (const std::string& note : config.notes) draft.notes.push_back(model::info(said(note)));

  draft.policies = std::move(config.policies);
  draft.service_annotations = std::move(config.service);
  draft.shortcut_annotations = std::move(config.shortcut);
  draft.app_protocol = need.pod_speaks_tls && config.speaks_tls_to_pod ? "https" : config.app_protocol;
  for (Address& address : draft.addresses) {
    address.balancer = config.balancer;
    for (const model::Manifest& policy : draft.policies)
      address.policies.push_back(api::ref_of(policy.type, policy.body));
    if (!config.front) continue;
    address.port = config.front->port;
    address.tls = config.front->tls;
    address.certificate = {};
  }
}

}  // namespace sparkops::route
