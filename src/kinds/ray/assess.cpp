#include "kinds/ray/assess.hpp"

#include <algorithm>
#include <limits>

#include "kinds/ray/drift.hpp"
#include "kinds/ray/render.hpp"
#include "kinds/ray/scale.hpp"
#include "kinds/ray/unfollowed.hpp"
#include "kinds/ray/validation.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/kinds/ray/spec_hash.hpp"
#include "sparkops/model/builders.hpp"
#include "sparkops/model/queue.hpp"

namespace sparkops::ray {
namespace {

std::vector<model::PodSet> scaled_groups(const Spec& spec, const model::Snapshot& snapshot,
                                         const model::Desired& desired) {
  std::vector<model::PodSet> sets = compare_groups(spec, snapshot, desired);
  scale_head(desired.pods.front(), snapshot.mode, sets.front());
  for (std::size_t index = 0; index < spec.workers.size(); ++index)
    scale_workers(spec.workers[index], desired.pods[index + 1], snapshot.mode, sets[index + 1]);
  return sets;
}

bool triggers_recreate(const Json& before, const Json& after) {
  return json::without_blanks(hashed_part(before, Scheduling::Ignored)) !=
         json::without_blanks(hashed_part(after, Scheduling::Ignored));
}

void leave_to_recreate(const model::Snapshot& snapshot, model::Assessment& assessment) {
  const api::Pod* head = active_head(snapshot);
  if (head == nullptr || head->meta.annotation("ray.io/upgrade-strategy-recreate-hash").empty()) return;
  assessment.replacer = model::ByRecreate{.overlooked_fields = {"tolerations"}};
  if (snapshot.pending_spec.is_null() || !snapshot.stored ||
      !triggers_recreate(json::member(snapshot.stored->body, "spec"), snapshot.pending_spec))
    return;
  for (model::Member& member : assessment.sets.front().members)
    member.must_go = "under upgradeStrategy Recreate, KubeRay replaces every pod when this spec is stored";
}

void leave_to_kueue(const model::Snapshot& snapshot, model::Assessment& assessment) {
  for (model::PodSet& set : assessment.sets) {
    set.supersession = nullptr;
    set.cannot_surge = "Kueue has admitted no more pods than the spec asks for";
  }
  if (snapshot.pending_spec.is_null() || !snapshot.stored ||
      !is_requeued_for(snapshot.wanted, json::member(snapshot.stored->body, "spec"), snapshot.pending_spec))
    return;
  if (std::holds_alternative<model::ByEviction>(assessment.replacer)) assessment.replacer = model::ByRecreate();
  assessment.restart_warnings.insert(assessment.restart_warnings.begin(), requeue_warning(snapshot.wanted));
  for (model::Member& member : assessment.sets.front().members)
    member.must_go = "Kueue stops the whole cluster when this spec is stored";
}

void find_obstacles(const Spec& spec, const model::Snapshot& snapshot, model::Assessment& assessment) {
  const auto heads = std::ranges::count_if(assessment.sets.front().members, [](const model::Member& head) {
    return head.pod->active() && head.surplus.empty();
  });
  if (const api::Owner* maker = maker_of(snapshot.wanted)) {
    assessment.cannot_replace_any = {
        fmt::format("{} \"{}\" owns this cluster, and decides when it is replaced", maker->kind, maker->name),
        fmt::format("Edit the {} instead.", maker->kind)};
  } else if (!spec.managed_by.empty()) {
    assessment.cannot_replace_any = {
        "spec.managedBy leaves this cluster to " + spec.managed_by + ", so a deleted pod would not come back",
        "Roll it out where it runs."};
  } else if (heads > 1 &&
             json::boolean(spec.fault_tolerance.options, "activePassiveHeadOptions.enabled").value_or(false)) {
    assessment.cannot_replace_server = {"the cluster has an active and a passive head",
                                        "Delete them one at a time yourself, the passive one first."};
  } else if (heads > 1) {
    assessment.cannot_replace_any = {"the cluster has two heads, and KubeRay stops reconciling such a cluster",
                                     "Delete the head pod that you do not want, with `kubectl delete pod`."};
  } else if (snapshot.wanted.meta.annotation("ray.io/disable-provisioned-head-restart") == "true") {
    assessment.cannot_replace_server = {
        "the annotation ray.io/disable-provisioned-head-restart keeps a deleted head from coming back",
        "Remove the annotation first."};
  }
}

std::string why_leaving(const model::Snapshot& snapshot) {
  if (!snapshot.holder) return {};
  const Json& status = json::member(snapshot.holder->body, "status");
  const std::string active = json::text(status, "activeServiceStatus.rayClusterName");
  if (active.empty() ||
      text::is_one_of(snapshot.wanted.meta.name, {active, json::text(status, "pendingServiceStatus.rayClusterName")}))
    return {};
  return fmt::format("{} has switched to {}, and KubeRay deletes this cluster soon", snapshot.holder->ref().brief(),
                     active);
}

std::string restart_warning(const Spec& spec) {
  const FaultTolerance& storage = spec.fault_tolerance;
  if (!storage.enabled)
    return "the head is replaced, so the cluster's state is lost: its jobs, actors, objects and Serve applications";
  if (storage.storage_namespace.empty())
    return "the head and every worker are replaced; the new head reloads the cluster's state from its storage, and "
           "objects are lost";
  return fmt::format(
      "the storage namespace is pinned to \"{}\", so the new head inherits the old one's state, which another Ray "
      "release may not read",
      storage.storage_namespace);
}

Json next_status(const Spec& spec, const model::Snapshot& snapshot) {
  const Json& previous = json::member(snapshot.wanted.body, "status");
  std::map<std::string, std::int64_t> counts;
  for (const Group& group : spec.workers) {
    counts["desiredWorkerReplicas"] += std::int64_t{group.replicas} * group.hosts;
    counts["minWorkerReplicas"] += std::int64_t{group.min_replicas} * group.hosts;
    counts["maxWorkerReplicas"] = std::min<std::int64_t>(
        counts["maxWorkerReplicas"] + std::int64_t{group.max_replicas} * group.hosts, std::numeric_limits<int>::max());
  }
  for (const api::Pod& pod : snapshot.pods) {
    if (is_head(pod) || !pod.active()) continue;
    counts["availableWorkerReplicas"] += pod.phase == api::PodPhase::Running ? 1 : 0;
    counts["readyWorkerReplicas"] += pod.ready ? 1 : 0;
  }
  const api::Pod* head = active_head(snapshot);
  const bool head_ready = head != nullptr && head->ready;
  const bool all_ready = head_ready && counts["readyWorkerReplicas"] >= counts["desiredWorkerReplicas"];
  const bool suspended = spec.suspended && snapshot.pods.empty();

  Json status = counts;
  status["observedGeneration"] = snapshot.wanted.meta.generation;
  if (all_ready || suspended) status["state"] = suspended ? "suspended" : "ready";
  for (const auto& [name, port] : head_ports(spec)) status["endpoints"][name] = std::to_string(port);
  status["head"]["serviceName"] = spec.service_name();
  if (head != nullptr) status["head"].update({{"podName", head->meta.name}, {"podIP", head->ip}});
  const bool was_provisioned = std::ranges::any_of(json::list(previous, "conditions"), [](const Json& condition) {
    return json::text(condition, "type") == "RayClusterProvisioned" && json::text(condition, "status") == "True";
  });
  const bool provisioned = all_ready || (was_provisioned && !spec.suspended);
  model::set_condition(status, previous, "HeadPodReady", head_ready,
                       head_ready ? "HeadPodRunningAndReady" : "HeadPodNotReady", snapshot.now);
  model::set_condition(status, previous, "RayClusterProvisioned", provisioned,
                       provisioned ? "AllPodRunningAndReadyFirstTime" : "RayClusterPodsProvisioning", snapshot.now);
  model::set_condition(status, previous, "RayClusterSuspended", suspended, "RayClusterSuspended", snapshot.now);
  return model::status_if_changed(std::move(status), previous, snapshot.now);
}

}  // namespace

const api::Owner* maker_of(const api::Object& resource) {
  const auto found = std::ranges::find_if(
      resource.meta.owners, [](const api::Owner& owner) { return owner.api_version.starts_with("ray.io/"); });
  return found == resource.meta.owners.end() ? nullptr : &*found;
}

model::Assessment assess(const Spec& spec, const model::Snapshot& snapshot, const model::Desired& desired) {
  model::Assessment assessment{.sets = scaled_groups(spec, snapshot, desired),
                               .is_suspended = spec.suspended,
                               .restart_warnings = {restart_warning(spec)}};
  find_obstacles(spec, snapshot, assessment);
  assessment.why_leaving = why_leaving(snapshot);
  if (snapshot.mode == model::OperatorMode::Present) {
    assessment.objection = find_broken_rule(spec, snapshot);
    find_unfollowed_edits(spec, snapshot, desired, assessment);
    if (spec.recreates) leave_to_recreate(snapshot, assessment);
    if (model::kueue::manages(snapshot.wanted.meta)) leave_to_kueue(snapshot, assessment);
  } else if (spec.managed_by.empty() && maker_of(snapshot.wanted) == nullptr) {
    for (const model::Manifest& service : desired.objects)
      model::ensure_object(snapshot, service, &service == desired.objects.data() ? name_label : headless_label,
                           assessment);
    assessment.status = next_status(spec, snapshot);
  }
  return assessment;
}

}  // namespace sparkops::ray
