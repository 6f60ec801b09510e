#include "kinds/deployment/controller.hpp"

#include <algorithm>

#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/drift/meaning.hpp"
#include "sparkops/model/hold.hpp"

namespace sparkops::deployment {
namespace {

std::int64_t count_in(const api::Object& resource, const std::string& field) {
  return json::integer(resource.body, "status." + field).value_or(0);
}

bool is_observed(const api::Object& resource) {
  return count_in(resource, "observedGeneration") >= resource.meta.generation;
}

std::string awaited_replicas(const api::Object& resource) {
  const std::int64_t wanted = json::integer(resource.body, "spec.replicas").value_or(1);
  if (!is_observed(resource)) return "Kubernetes to take up the spec";
  if (count_in(resource, "updatedReplicas") < wanted) return "a pod of the new template";
  if (count_in(resource, "availableReplicas") < wanted) return "the new pod to be available";
  return count_in(resource, "replicas") > wanted ? "the new pod to be available, and the old one to go" : "";
}

/// The pod-template-hash of the stored template. Only the ReplicaSets record it, and reading them would take another
/// right, so this takes the hash of the pod that is most like the template.
std::string present_hash(const api::Object& deployment, const std::vector<const api::Pod*>& servers) {
  if (servers.empty() || (is_observed(deployment) && count_in(deployment, "updatedReplicas") == 0)) return {};
  const Json wanted = drift::meaning_of(json::at(deployment.body, "spec.template"));
  const auto distance = [&](const api::Pod* pod) {
    const Json live = {{"metadata", {{"labels", pod->meta.labels}, {"annotations", pod->meta.annotations}}},
                       {"spec", pod->spec.unpack()}};
    return std::pair(model::changes_between(drift::meaning_of(live), wanted).size(), Time() - pod->meta.created);
  };
  return std::ranges::min(servers, {}, distance)->meta.label(template_hash_label);
}

void describe_deployment(const model::Snapshot& snapshot, const std::vector<const api::Pod*>& servers,
                         Controller& controller) {
  const api::Object& stored = *snapshot.stored;
  // Kubernetes does not see a held ReplicaSet, and makes another even for the same template.
  std::vector<const api::Pod*> seen = servers;
  if (const auto hold = model::hold_of(stored.meta))
    std::erase_if(seen, [&](const api::Pod* pod) { return replica_set_of(stored, *pod) == hold->owner; });
  const std::string hash = present_hash(stored, seen);
  for (const api::Pod* pod : servers) {
    if (pod->meta.label(template_hash_label) != hash) controller.old_pods.insert(pod->meta.uid);
  }
  for (const Json& condition : json::list(stored.body, "status.conditions")) {
    const bool cannot_create =
        json::text(condition, "type") == "ReplicaFailure" && json::text(condition, "status") == "True";
    if ((cannot_create || json::text(condition, "reason") == "ProgressDeadlineExceeded") && is_observed(stored))
      controller.setback = {.cause = json::text(condition, "message")};
  }
}

void describe_stateful_set(const model::Snapshot& snapshot, const std::vector<const api::Pod*>& servers,
                           Controller& controller) {
  const api::Object& stored = *snapshot.stored;
  for (const api::Pod* pod : servers) {
    if (!is_observed(stored) ||
        pod->meta.label("controller-revision-hash") == json::text(stored.body, "status.updateRevision"))
      continue;
    controller.old_pods.insert(pod->meta.uid);
    if (controller.awaited.empty()) controller.awaited = "a pod of the new template";
    if (pod->ready || pod->meta.deleting || json::text(stored.body, "spec.podManagementPolicy") == "Parallel") continue;
    controller.setback = {
        .cause = fmt::format("a StatefulSet replaces no pod that is not Ready, and {} is not", pod->ref().brief()),
        .hint = fmt::format("Run `kubectl delete pod {} -n {}`.", pod->meta.name, pod->meta.ns)};
  }
}

/// Kubernetes rounds a surge up, and unavailability down.
void describe_strategy(const Json& spec, Controller& controller) {
  const std::int64_t replicas = std::max(replicas_in(spec), 1);
  const auto resolved = [&](const std::string& field, std::int64_t rounding) {
    const std::string path = "strategy.rollingUpdate." + field;
    const std::int64_t percent = text::to_integer(text::cut(json::text(spec, path), '%').first).value_or(25);
    return json::integer(spec, path).value_or((std::clamp<std::int64_t>(percent, 0, 100) * replicas + rounding) / 100);
  };
  if (json::text(spec, "strategy.type") == "Recreate" || resolved("maxUnavailable", 0) >= replicas) return;
  controller.overlaps = resolved("maxSurge", 99) > 0;
  controller.rolls_without_surge = !controller.overlaps;
}

std::string why_held_back(const Json& spec) {
  if (json::boolean(spec, "paused").value_or(false)) return "spec.paused is set";
  if (json::text(spec, "updateStrategy.type") == "OnDelete") return "spec.updateStrategy.type is OnDelete";
  return json::integer(spec, "updateStrategy.rollingUpdate.partition") > 0 ? "spec.updateStrategy has a partition" : "";
}

}  // namespace

int replicas_in(const Json& spec) {
  return static_cast<int>(std::clamp<std::int64_t>(json::integer(spec, "replicas").value_or(1), 0, 1'000'000));
}

std::string replica_set_of(const api::Object& deployment, const api::Pod& pod) {
  return deployment.meta.name + "-" + pod.meta.label(template_hash_label);
}

bool is_server_of(const api::Object& resource, const api::Pod& pod) {
  if (resource.type == stateful_set_type) return pod.meta.owned_by(resource.meta.uid);
  return std::ranges::any_of(pod.meta.owners, [&](const api::Owner& owner) {
    return owner.kind == "ReplicaSet" && owner.name == replica_set_of(resource, pod);
  });
}

Controller controller_of(const model::Snapshot& snapshot) {
  const Json& spec = snapshot.spec();
  const bool is_deployment = snapshot.wanted.type == deployment_type;
  Controller controller{.holds_back = why_held_back(spec)};
  if (is_deployment) describe_strategy(spec, controller);
  if (!snapshot.stored) return controller;

  std::vector<const api::Pod*> servers;
  for (const api::Pod& pod : snapshot.pods) {
    if (is_server_of(*snapshot.stored, pod) && !pod.finished()) servers.push_back(&pod);
  }
  controller.has_seen_spec = is_observed(*snapshot.stored);
  controller.awaited = awaited_replicas(*snapshot.stored);
  (is_deployment ? describe_deployment : describe_stateful_set)(snapshot, servers, controller);
  if (!controller.holds_back.empty() && !controller.old_pods.empty())
    controller.setback = {model::Setback::Kind::Ignored,
                          "Kubernetes leaves the old pod as it is, because " + controller.holds_back, "Change that."};
  if (controller.awaited.empty()) controller.setback.reset();
  return controller;
}

}  // namespace sparkops::deployment
