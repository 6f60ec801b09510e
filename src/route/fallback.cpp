#include <algorithm>

#include "route/draft.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::route {
namespace {

/// A rule for the bare host has the shortest pattern, and so loses to every other, unless the user ranks them.
bool ranks_last(const model::RouteConfig& route_config) {
  return !route_config.hosts.empty() && route_config.ingress_spec.is_null() &&
         std::ranges::none_of(route_config.annotations,
                              [](const auto& entry) { return entry.first.ends_with("/router.priority"); });
}

}  // namespace

std::optional<Json> add_fallback(const Request& request, const StringMap& annotations, Json& ingress) {
  const std::string name = request.name() + "-wait";
  if (annotations.empty() || !ranks_last(request.route_config)) return std::nullopt;
  const Json backend = {{"service", {{"name", name}, {"port", {{"number", request.port()}}}}}};
  for (Json& rule : ingress["spec"]["rules"])
    rule["http"]["paths"].push_back({{"pathType", "ImplementationSpecific"}, {"backend", backend}});
  Json service = api::new_manifest({api::types::service, request.snapshot.wanted.meta.ns, name});
  service["metadata"]["annotations"] = annotations;
  service["spec"]["ports"] = Json::array({{{"port", request.port()}, {"targetPort", request.port()}}});
  return service;
}

}  // namespace sparkops::route
