// The API server's defaults are written out, so that a live route equals the wanted one.
#include "route/gateway_route.hpp"

#include "sparkops/route/config.hpp"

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

Json rule_to_service(const Request& request) {
  return {{"backendRefs", Json::array({{{"group", ""},
                                        {"kind", "Service"},
                                        {"name", request.service()},
                                        {"port", request.service_port()},
                                        {"weight", 1}}})}};
}

Json http_rules(const Request& request, const Traits& traits, const Features& features) {
  const std::string prefix = traits.grpc ? "" : request.prefix();
  const bool exact = request.route_config.path_type == "Exact";
  Json rule = rule_to_service(request);
  if (features.timeouts) rule["timeouts"]["request"] = "0s";
  rule["matches"].push_back(path_match(exact ? "Exact" : "PathPrefix", prefix.empty() ? "/" : prefix));
  if (prefix.empty()) return Json::array({rule});

  const Json root = exact ? Json{{"type", "ReplaceFullPath"}, {"replaceFullPath", "/"}}
                          : Json{{"type", "ReplacePrefixMatch"}, {"replacePrefixMatch", "/"}};
  if (features.rewrites) rule["filters"].push_back({{"type", "URLRewrite"}, {"urlRewrite", {{"path", root}}}});
  if (traits.needs_base_path && features.header_filter) {
    rule["filters"].push_back(
        {{"type", "RequestHeaderModifier"},
         {"requestHeaderModifier", {{"set", Json::array({{{"name", "X-Forwarded-Context"}, {"value", prefix}}})}}}});
  }
  Json rules = Json::array({rule});
  if (!traits.landing || exact || !features.redirects) return rules;
  rules.push_back(redirect_rule(traits.landing->empty() ? std::vector{prefix} : std::vector{prefix, prefix + "/"},
                                prefix + "/" + *traits.landing));
  for (const std::string& page : traits.pages)
    rules.push_back(redirect_rule({prefix + "/" + page}, prefix + "/" + page + "/"));
  return rules;
}

}  // namespace

model::Manifest gateway_route(const Request& request, const Features& features) {
  const Traits& traits = traits_of(request.endpoint.name);
  const bool is_grpc_route = traits.grpc && features.grpc_route;
  const api::Type& type = is_grpc_route ? api::types::grpc_route : api::types::http_route;
  const GatewayName gateway = parse_gateway(request.route_config.gateway);
  Json parent = {{"group", api::types::gateway.group},
                 {"kind", "Gateway"},
                 {"namespace", gateway.ref.ns},
                 {"name", gateway.ref.name}};
  if (!gateway.listener.empty()) parent["sectionName"] = gateway.listener;

  // Contour gives only one of two routes of one name a status, and this one may have to succeed a GRPCRoute.
  Json route = api::new_manifest({type, request.ns(), request.name() + (traits.grpc && !is_grpc_route ? "-h2c" : "")});
  route["metadata"]["labels"] = request.route_config.labels;
  route["metadata"]["annotations"] = request.route_config.annotations;
  route["spec"] = {
      {"parentRefs", Json::array({parent})},
      {"rules", is_grpc_route ? Json::array({rule_to_service(request)}) : http_rules(request, traits, features)}};
  if (!request.route_config.hosts.empty()) route["spec"]["hostnames"] = request.route_config.hosts;
  return {type, std::move(route)};
}

}  // namespace sparkops::route
