#include "kinds/rayservice/edits.hpp"

#include <algorithm>
#include <limits>

#include "sparkops/base/text.hpp"
#include "sparkops/kinds/ray/spec_hash.hpp"
#include "sparkops/model/builders.hpp"

namespace sparkops::rayservice {
namespace {

/// Before 1.6, a new toleration or gate makes a new cluster. An unknown release is assumed to be that old.
ray::Scheduling scheduling_under(const api::Object* cluster) {
  const std::string release = cluster != nullptr ? cluster->meta.annotation("ray.io/kuberay-version") : "";
  const bool is_old = !release.starts_with('v') || model::parse_version(release.substr(1)) < std::array{1, 6, 0};
  return is_old ? ray::Scheduling::Hashed : ray::Scheduling::Ignored;
}

/// What KubeRay's RayService controller hashes of a cluster's spec, counting only the first `most_groups` groups.
Json service_hash_input(const Json& cluster_spec, std::size_t most_groups, const api::Object* cluster) {
  Json part = ray::hashed_part(cluster_spec, scheduling_under(cluster));
  part.erase("suspend");
  auto& groups = part["workerGroupSpecs"].get_ref<Json::array_t&>();
  groups.resize(std::min(groups.size(), most_groups));
  return part;
}

/// A queue adds tolerations and gates to the cluster itself, so only what the cluster lacks is a difference.
void accept_additions(const Json& live_group, Json& group) {
  for (const char* path : {"template.spec.tolerations", "template.spec.schedulingGates"}) {
    const Json::array_t& live = json::list(live_group, path);
    const auto is_there = [&](const Json& item) { return std::ranges::count(live, item) > 0; };
    if (std::ranges::all_of(json::list(group, path), is_there)) json::place(group, path) = live;
  }
}

}  // namespace

ClusterEdit::ClusterEdit(const Json& before, const Json& after, const api::Object* cluster) {
  constexpr std::size_t all = std::numeric_limits<std::size_t>::max();
  const Json old_part = service_hash_input(before, all, cluster);
  noticed = model::edits_between(old_part, service_hash_input(after, all, cluster), cluster_path);
  ignored = model::edits_between(before, after, cluster_path);
  std::erase_if(ignored, [&](const model::Change& change) {
    return std::ranges::count(noticed, change.field, &model::Change::field) > 0;
  });
  if (noticed.empty()) return;
  const Json old_groups_now = service_hash_input(after, json::list(before, "workerGroupSpecs").size(), cluster);
  effect = model::edits_between(old_part, old_groups_now, cluster_path).empty() ? Effect::InPlace : Effect::Switch;
}

std::string effect_of(const std::string& field, const ClusterEdit& edit, bool may_switch) {
  using Effect = ClusterEdit::Effect;
  const bool switches = edit.effect == Effect::Switch && may_switch;
  if (field == "spec.suspend") return "KubeRay deletes the clusters while this is true, and then makes a new one";
  if (field == "spec.serveConfigV2") {
    return switches ? "KubeRay sends it to the new cluster"
                    : "KubeRay updates the running cluster's applications in place";
  }
  const bool is_of_service = model::is_within(field, "spec.serveService");
  if (!is_of_service && !model::is_within(field, cluster_path))
    return "KubeRay reads it as it runs, and replaces no pod";
  if (std::ranges::count(edit.noticed, field, &model::Change::field) > 0) {
    if (edit.effect == Effect::InPlace) return "KubeRay updates the running cluster in place";
    return switches ? "KubeRay makes a new cluster, and switches to it once it serves"
                    : "KubeRay does nothing, because upgradeStrategy.type is None";
  }
  if (switches) return "it arrives with the new cluster";
  if (edit.effect == Effect::InPlace && !is_of_service)
    return "it arrives with the update in place, which restarts no pod, and deletes any surplus worker";
  return "KubeRay does nothing, until it next makes a cluster";
}

std::vector<model::Change> ignored_by(const api::Object& cluster, const Json& wanted) {
  const Json& live = json::member(cluster.body, "spec");
  Json fair = wanted;
  accept_additions(json::member(live, "headGroupSpec"), json::place(fair, "headGroupSpec"));
  const Json::array_t& live_groups = json::list(live, "workerGroupSpecs");
  for (std::size_t index = 0; index < std::min(live_groups.size(), json::list(fair, "workerGroupSpecs").size());
       ++index)
    accept_additions(live_groups[index], fair["workerGroupSpecs"][index]);

  const bool autoscales = json::boolean(live, "enableInTreeAutoscaling").value_or(false);
  std::vector<model::Change> changes = ClusterEdit(live, fair, &cluster).ignored;
  std::erase_if(changes, [&](const model::Change& change) {
    return model::is_within(change.field, cluster_path + ".suspend") ||
           text::contains(change.field, ".scaleStrategy") || (autoscales && change.field.ends_with(".replicas"));
  });
  return changes;
}

}  // namespace sparkops::rayservice
