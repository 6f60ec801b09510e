#include "sim/blueprint.hpp"

#include "sim/api_server.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/kinds/ray.hpp"

namespace sparkops::sim {
namespace {

/// KubeRay's pod differs from ours in its addresses and probes.
Json in_kuberays_way(const Json& ours) {
  Json pod = Json::parse(text::replace_all(json::dump(ours), ".default.svc", ".default.svc.cluster.local"));
  Json& container = pod["spec"]["containers"][0];
  container["readinessProbe"].update({{"initialDelaySeconds", 10}, {"periodSeconds", 5}, {"failureThreshold", 10}});
  for (const char* probe : {"readinessProbe", "livenessProbe"})
    container[probe]["timeoutSeconds"] = pod["metadata"]["labels"]["ray.io/node-type"] == "head" ? 5 : 2;
  return pod;
}

}  // namespace

const model::Desired& blueprint_of(const World& world, const Version& resource) {
  static std::map<std::string, model::Desired> rendered;
  static std::mutex mutex;
  const std::string key = resource.uid + resource.name + json::dump(resource.body["spec"]) +
                          json::dump(json::at(resource.body, "status.currentAttemptSummary.attemptInfo.id"));
  const std::scoped_lock lock(mutex);
  if (const auto found = rendered.find(key); found != rendered.end()) return found->second;
  const model::Kind& kind = resource.plural == "rayclusters" ? ray::kind() : world.kind;
  model::Snapshot snapshot{.wanted = api::parse_object(kind.info().type, resource.text),
                           .related = std::make_shared<model::RelatedObjects>(),
                           .mode = model::OperatorMode::Present};
  // Our renderer gives a job that has ended no pods.
  if (world.is_job()) snapshot.wanted.body.erase("status");
  for (const api::Ref& child : kind.members_of(snapshot.wanted).children) {
    if (const Object live = world.store.now().get(child.type.plural, child.name))
      snapshot.children[child] = api::parse_object(child.type, live->text);
  }
  model::Desired& blueprint = rendered[key] = kind.load(snapshot)->render();
  for (model::PodTemplate& pods : blueprint.pods) {
    if (resource.plural == "rayclusters") pods.pod = in_kuberays_way(pods.pod);
  }
  return blueprint;
}

Object create_pod(World& world, Json pod, const Version& owner, const std::string& manager) {
  if (world.store.now().get("pods", json::text(pod, "metadata.name")) || !denial_of(world, pod).empty()) return nullptr;
  pod["metadata"]["ownerReferences"] = {owner_reference(owner)};
  return world.store.write("pods", std::move(pod), manager);
}

void create_objects(World& world, const model::Desired& blueprint, const Version& owner, const std::string& manager) {
  for (const model::Manifest& manifest : blueprint.objects) {
    if (world.store.now().get(manifest.type.plural, json::text(manifest.body, "metadata.name"))) continue;
    Json body = manifest.body;
    body["metadata"]["ownerReferences"] = {owner_reference(owner)};
    world.store.write(std::string(manifest.type.plural), std::move(body), manager);
  }
}

}  // namespace sparkops::sim
