#include "sim/ingress.hpp"

#include <algorithm>

#include "sparkops/base/text.hpp"

namespace sparkops::sim {
namespace {

bool has_token(const Version& pod) {
  return json::text(json::named(json::list(pod.body, "spec.containers").at(0)["env"], "RAY_AUTH_MODE"), "value") ==
         "token";
}

}  // namespace

Object dashboard_ingress(const Contents& contents) {
  for (const Object& ingress : contents.list("ingresses")) {
    if (text::contains(ingress->text, R"("number":8265)")) return ingress;
  }
  return nullptr;
}

Stranger fate_of_stranger(const World& world, Duration ingress_lag, Duration service_lag) {
  const Time now = world.timeline.now();
  const Object ingress = dashboard_ingress(world.store.as_of(now - ingress_lag));
  if (!ingress) return Stranger::FindsNoRoute;
  if (json::at(ingress->body, "metadata.annotations").contains(login_annotation)) return Stranger::IsTurnedAway;
  const Json& path = json::list(json::list(ingress->body, "spec.rules").at(0), "http.paths").at(0);
  const Object service = world.store.as_of(now - service_lag).get("services", json::text(path, "backend.service.name"));
  if (!service || json::list(service->body, "spec.ports").at(0)["targetPort"] != 8265) return Stranger::ReachesNoPod;
  Stranger fate = Stranger::ReachesNoPod;
  for (const Object& pod : world.pods()) {
    if (std::ranges::includes(pod->labels, json::string_map(service->body, "spec.selector")))
      fate = std::max(fate, has_token(*pod) ? Stranger::MeetsToken : Stranger::GetsIn);
  }
  return fate;
}

kube::Response call_through_ingress(const World& world) {
  const std::array<kube::Response, 5> answers{
      {{404}, {401}, {502}, {401, {}, "Missing authentication token"}, {200, {}, R"({"ray_version": "2.54.0"})"}}};
  return answers.at(static_cast<std::size_t>(fate_of_stranger(world, 1s, 1s)));
}

}  // namespace sparkops::sim
