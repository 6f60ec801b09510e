// The API server's defaults are written out, so that a live route equals the wanted one.
#include <algorithm>

#include "route/draft.hpp"
#include "sparkops/base/format.hpp"

namespace sparkops::route {
namespace {

Json path_match(const char* type, const std::string& path) {
  return {{"path", {{"type", type}, {"value", path}}}};
}

Json redirect_rule(const std::vector<std::string>& from, const std::string& to) {
  Json rule;
  for (const std::string& path : from) rule["matches"].push_back(path_match("Exact", path));
  rule["filters"].push_back(
      {{"type", "RequestRedirect"},
       {"requestRedirect", {{"statusCode", 302}, {"path", {{"type", "ReplaceFullPath"}, {"replaceFullPath", to}}}}}});
  return rule;
}

Json route_rules(const Request& request, const Traits& traits) {
  Json rule = {{"backendRefs", Json::array({{{"group", ""},
                                             {"kind", "Service"},
                                             {"name", request.service()},
                                             {"port", request.port()},
                                             {"weight", 1}}})}};
  if (traits.grpc) return Json::array({rule});
  const std::string prefix = request.prefix();
  const bool exact = request.wish.path_type == "Exact";
  rule["timeouts"]["request"] = "0s";
  rule["matches"].push_back(path_match(exact ? "Exact" : "PathPrefix", prefix.empty() ? "/" : prefix));
  if (prefix.empty()) return Json::array({rule});

  const Json root = exact ? Json{{"type", "ReplaceFullPath"}, {"replaceFullPath", "/"}}
                          : Json{{"type", "ReplacePrefixMatch"}, {"replacePrefixMatch", "/"}};
  rule["filters"].push_back({{"type", "URLRewrite"}, {"urlRewrite", {{"path", root}}}});
  if (traits.needs_base_path) {
    rule["filters"].push_back(
        {{"type", "RequestHeaderModifier"},
         {"requestHeaderModifier", {{"set", Json::array({{{"name", "X-Forwarded-Context"}, {"value", prefix}}})}}}});
  }
  Json rules = Json::array({rule});
  if (!traits.landing || exact) return rules;
  rules.push_back(redirect_rule(traits.landing->empty() ? std::vector{prefix} : std::vector{prefix, prefix + "/"},
                                prefix + "/" + *traits.landing));
  for (const std::string& page : traits.pages)
    rules.push_back(redirect_rule({prefix + "/" + page}, prefix + "/" + page + "/"));
  return rules;
}

/// Of the listeners that would take the host, one with TLS is preferred.
void describe_listener(const model::Snapshot& snapshot, const GatewayName& name, Address& address) {
  const auto gateway = std::ranges::find(snapshot.gateways, name.ref, &api::Object::ref);
  if (gateway == snapshot.gateways.end()) {
    // A guess by the listener's name, for someone who may not read the Gateway.
    address.tls = name.listener.find("https") != std::string::npos || name.listener == "websecure";
    address.port = address.tls ? 443 : 80;
    return;
  }
  for (const Json& listener : json::list(gateway->body, "spec.listeners")) {
    const std::string pattern = json::text(listener, "hostname");
    const std::string protocol = json::text(listener, "protocol");
    const bool takes_host = pattern.empty() || pattern == address.host ||
                            (pattern.starts_with("*.") && address.host.ends_with(pattern.substr(1)));
    if (!takes_host || !protocol.starts_with("HTTP") ||
        (!name.listener.empty() && json::text(listener, "name") != name.listener))
      continue;
    address.port = static_cast<int>(json::integer(listener, "port").value_or(80));
    address.tls = protocol == "HTTPS";
    if (!address.tls) continue;
    for (const Json& secret : json::list(listener, "tls.certificateRefs")) {
      address.certificate = {api::types::secret,
                             secret.contains("namespace") ? json::text(secret, "namespace") : name.ref.ns,
                             json::text(secret, "name")};
    }
    return;
  }
}

}  // namespace

Draft draft_gateway_route(const Request& request) {
  const model::Wish& wish = request.wish;
  const Traits& traits = traits_of(request.endpoint.name);
  const GatewayName gateway = parse_gateway(wish.gateway);
  const api::Ref ref{traits.grpc ? api::types::grpc_route : api::types::http_route, request.snapshot.resource.meta.ns,
                     request.name()};

  Json parent = {{"group", api::types::gateway.group},
                 {"kind", "Gateway"},
                 {"namespace", gateway.ref.ns},
                 {"name", gateway.ref.name}};
  if (!gateway.listener.empty()) parent["sectionName"] = gateway.listener;
  Json route = api::new_manifest(ref);
  route["metadata"]["labels"] = wish.labels;
  route["metadata"]["annotations"] = wish.annotations;
  route["spec"] = {{"parentRefs", Json::array({parent})}, {"rules", route_rules(request, traits)}};
  if (!wish.hosts.empty()) route["spec"]["hostnames"] = wish.hosts;

  Draft draft{.objects = {{ref.type, std::move(route)}}, .profile = "gateway"};
  if (!is_plain_path(wish.path)) draft.refusal = {"a Gateway route takes no pattern as its path", "Give a plain path."};
  for (const std::string& host : wish.hosts.empty() ? std::vector<std::string>(1) : wish.hosts) {
    describe_listener(request.snapshot, gateway,
                      draft.addresses.emplace_back(
                          Address{.host = host, .path = request.prefix(), .route = ref, .gateway = wish.gateway}));
  }
  return draft;
}

}  // namespace sparkops::route
