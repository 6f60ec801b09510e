#include "kinds/ray/drift.hpp"

#include <algorithm>

#include "kinds/ray/kuberay_pod.hpp"
#include "kinds/ray/operator_defaults.hpp"
#include "kinds/ray/start_params.hpp"
#include "kinds/ray/surge.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/drift/compare.hpp"

namespace sparkops::ray {
namespace {

using model::Cause;

void compare_flags(const Spec& spec, const Group& group, const Json& container, model::Differences& found) {
  const Json& generated = json::named(json::member(container, "env"), "KUBERAY_GEN_RAY_START_CMD");
  if (generated.is_null()) return;
  const StringMap wanted = start_flags(spec, group);
  StringMap live = parse_start_command(json::text(generated, "value"));
  // Only KubeRay knows the cluster's DNS domain, so it is left out of the comparison.
  const auto without_domain = [](const std::string& address) {
    const auto [host, port] = text::cut(address, ':');
    return host.substr(0, (host + ".").find(".svc.")) + ":" + port;
  };
  if (live.contains("address") && wanted.contains("address") &&
      without_domain(live["address"]) == without_domain(wanted.at("address")))
    live["address"] = wanted.at("address");

  for (model::Change& change : model::changes_between(live, wanted, "rayStartParams")) {
    // A derived flag that the pod lacks is no drift: older KubeRays derive fewer, and the fields behind them are
    // compared too.
    if (change.before || group.params.contains(change.field.substr(change.field.find('.') + 1)))
      found.push_back(model::difference(Cause::Edit, std::move(change), "from the pod's start command"));
  }
}

void compare_command(const Group& group, const Json& container, model::Differences& found) {
  const std::string script = text::join(json::strings(container, "args"), " ");
  const std::size_t generated = script.rfind("ulimit -n ");
  std::string_view before = text::trim(std::string_view(script).substr(0, generated));
  if (before.ends_with("&&")) before = text::trim(before.substr(0, before.size() - 2));
  const std::string wanted(text::trim(users_command(group)));
  if (generated == std::string::npos || before != wanted) {
    found.push_back(model::difference(Cause::Admission, "command before ray start", before, wanted,
                                      "a webhook may have wrapped the command"));
  }
}

/// spec.rayVersion chooses KubeRay's probes, and is in no stamp.
void compare_health_check(const Spec& spec, const Group& group, const Json& container, model::Differences& found) {
  if (group.container().contains("livenessProbe")) return;
  const bool is_unified = json::text(container, "livenessProbe.httpGet.path") == "/api/healthz";
  const bool had_the_choice = is_from_recent_kuberay(container) &&
                              text::contains(json::dump(json::at(container, "livenessProbe.exec")), "wget --tries 1");
  if (has_unified_health_check(spec) ? !had_the_choice : !is_unified) return;
  const auto name = [](bool unified) { return unified ? "/api/healthz" : "wget"; };
  found.push_back(model::difference(Cause::OutsideSpec, "default probes", name(is_unified), name(!is_unified),
                                    "KubeRay chooses them by spec.rayVersion"));
}

drift::Creator kuberay(const Spec& spec, const Group& group, bool was_edited) {
  const auto compare_more = [&spec, &group, was_edited](const api::UnpackedPod& live) {
    model::Differences found;
    const Json& container = live.container(group.container_name());
    compare_flags(spec, group, container, found);
    if (!starts_ray_itself(spec, group)) compare_command(group, container, found);
    if (was_edited && live.pod.creator() != nullptr && !drift::is_our_own(live.pod))
      compare_health_check(spec, group, container, found);
    return found;
  };
  return {.expected = [&spec, &group](const api::UnpackedPod& live) { return kuberays_pod(spec, group, live); },
          .judge_extra = [&group](std::string_view path) { return judge_extra(group, path); },
          .skips = [own = kuberays_own_paths(spec, group)](std::string_view path) { return own.contains(path); },
          .compare_more = compare_more};
}

/// These come from the resource's annotations, whose edits the generation does not count.
void mark_annotation_edits(model::PodSet& set) {
  for (model::Member& member : set.members) {
    for (model::Difference& difference : member.differences) {
      const std::string& field = difference.change.field;
      if (!field.starts_with("annotations[") ||
          !text::is_one_of(field.substr(12, field.size() - 13),
                           {overwrite_annotation, fault_tolerance_annotation, storage_annotation}) ||
          drift::is_our_own(*member.pod) || member.pod->creator() == nullptr)
        continue;
      difference.cause = Cause::OutsideSpec;
      difference.change.evidence = "KubeRay copied it from the resource when it made the pod";
    }
  }
}

/// A worker may have the head's fully qualified name, which leads to the same Service.
void accept_full_head_name(const Spec& spec, const Group& group, model::PodSet& set) {
  if (group.is_head || !json::named(json::member(group.container(), "env"), "RAY_ADDRESS").is_null()) return;
  const auto without_it = [field = "containers[" + group.container_name() + "].env[RAY_ADDRESS].value",
                           full = spec.head_address()](const api::Pod& pod, model::Differences found) {
    std::erase_if(found, [&](const model::Difference& difference) {
      return difference.change.field == field && difference.change.before == full && drift::is_our_own(pod);
    });
    return found;
  };
  for (model::Member& member : set.members) member.differences = without_it(*member.pod, std::move(member.differences));
  set.compare = [without_it, compare = std::move(set.compare)](const api::Pod& pod) {
    return without_it(pod, compare(pod));
  };
}

}  // namespace

std::vector<model::PodSet> compare_groups(const Spec& spec, const model::Snapshot& snapshot,
                                          const model::Desired& desired) {
  std::map<std::string, std::vector<const api::Pod*>> by_group;
  for (const api::Pod& pod : snapshot.pods) {
    if (is_head(pod)) by_group[spec.head.name].push_back(&pod);
    if (pod.meta.label(node_type_label) == "worker") by_group[group_of(pod)].push_back(&pod);
  }
  const bool was_edited = snapshot.wanted.meta.generation != 1 || !snapshot.pending_spec.is_null();
  std::vector<model::PodSet> sets;
  for (const Group* group : spec.groups()) {
    const model::PodTemplate& wanted = desired.pods.at(sets.size());
    model::PodSet& set =
        sets.emplace_back(drift::compare_set(wanted, by_group[group->name], kuberay(spec, *group, was_edited)));
    by_group.erase(group->name);
    for (model::Member& member : set.members) member.replica = member.pod->meta.label(replica_name_label);
    mark_annotation_edits(set);
    accept_full_head_name(spec, *group, set);
    allow_for_surge(spec, *group, set);
  }
  tell_defaults_from_removals(spec, sets);
  for (const auto& [name, pods] : by_group) {
    model::PodSet& removed = sets.emplace_back(model::PodSet{.name = name});
    for (const api::Pod* pod : pods) removed.members.push_back({.pod = pod});
  }
  return sets;
}

}  // namespace sparkops::ray
