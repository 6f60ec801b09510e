#include <algorithm>

#include "route/lookups.hpp"
#include "sparkops/route/config.hpp"

namespace sparkops::route {
namespace {

/// A policy that selects Gateways by label is assumed to apply. Only a call to the route can show otherwise.
bool allows_underscores(const api::Object& policy, const std::string& gateway) {
  const Json& spec = json::at(policy.body, "spec");
  const auto names_gateway = [&](const Json& target) { return json::text(target, "name") == gateway; };
  return json::text(spec, "headers.withUnderscoresAction") == "Allow" &&
         (names_gateway(json::at(spec, "targetRef")) ||
          std::ranges::any_of(json::list(spec, "targetRefs"), names_gateway) || spec.contains("targetSelectors"));
}

}  // namespace

void configure_envoy_gateway(const Need& need, ControllerConfig& config) {
  if (!need.traits.streams_requests) return;
  const std::string rejects =
      "rejects Ray Client's client_id header unless the Gateway's owner sets headers.withUnderscoresAction: Allow in a "
      "ClientTrafficPolicy";
  const api::Type& type = api::types::client_traffic_policy;
  const api::Ref gateway = parse_gateway(need.request.route_config.gateway).ref;
  const model::RelatedObjects* policies = lookup_of(need.request.snapshot, {type, gateway.ns, ""});
  if (policies == nullptr || policies->visibility(type) == model::Visibility::Unread) {
    config.warnings.push_back(rejects);
  } else if (std::ranges::none_of(policies->all(type),
                                  [&](const auto& entry) { return allows_underscores(entry.second, gateway.name); })) {
    config.cannot = rejects;
  }
}

}  // namespace sparkops::route
