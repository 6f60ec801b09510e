#include "sparkops/kinds/ray/spec_hash.hpp"

namespace sparkops::ray {

Json hashed_part(Json spec, Scheduling scheduling) {
  const auto drop_scheduling = [scheduling](Json& group) {
    if (scheduling == Scheduling::Hashed) return;
    json::erase(group, "template.spec.tolerations");
    json::erase(group, "template.spec.schedulingGates");
  };
  json::erase(spec, "upgradeStrategy");
  drop_scheduling(json::place(spec, "headGroupSpec"));
  Json::array_t groups = json::list(spec, "workerGroupSpecs");
  for (Json& group : groups) {
    drop_scheduling(group);
    for (const char* key : {"replicas", "minReplicas", "maxReplicas", "scaleStrategy"}) json::erase(group, key);
  }
  spec["workerGroupSpecs"] = std::move(groups);
  return spec;
}

}  // namespace sparkops::ray
