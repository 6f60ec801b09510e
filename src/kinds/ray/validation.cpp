#include "kinds/ray/validation.hpp"

#include <algorithm>

#include "kinds/ray/releases.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/model/builders.hpp"

namespace sparkops::ray {
namespace {

struct Rule {
  bool is_broken;
  std::string resource;
  const char* remedy;
};

const Json& head_variable(const Spec& spec, std::string_view name) {
  return json::named(json::member(spec.head.container(), "env"), name);
}

bool variable_asks_for_v2(const Spec& spec) {
  return text::is_one_of(json::text(head_variable(spec, "RAY_enable_autoscaler_v2"), "value"), {"1", "true"});
}

void add_storage_rules(const Spec& spec, const api::Metadata& meta, std::vector<Rule>& rules) {
  const bool has_options = spec.fault_tolerance.options.is_object();
  const char* remedy = "Give it in spec.gcsFaultToleranceOptions instead.";
  const auto head_sets = [&](const char* param, const char* variable) {
    return spec.head.params.contains(param) || !head_variable(spec, variable).is_null();
  };
  rules.insert(
      rules.end(),
      {{head_sets("redis-username", "REDIS_USERNAME"), "a Redis user name on the head", remedy},
       {has_options && head_sets("redis-password", "REDIS_PASSWORD"), "a Redis password on the head", remedy},
       {has_options && !head_variable(spec, "RAY_REDIS_ADDRESS").is_null(), "RAY_REDIS_ADDRESS on the head", remedy},
       {has_options && !meta.annotation(storage_annotation).empty(), "the annotation ray.io/external-storage-namespace",
        remedy}});
}

void add_autoscaler_rules(const Spec& spec, std::vector<Rule>& rules) {
  const bool has_both =
      spec.autoscaler_options.contains("version") && !head_variable(spec, "RAY_enable_autoscaler_v2").is_null();
  rules.insert(rules.end(),
               {{!spec.autoscaling && variable_asks_for_v2(spec), "RAY_enable_autoscaler_v2 with no autoscaler",
                 "Remove the variable, or set spec.enableInTreeAutoscaling."},
                {has_both, "RAY_enable_autoscaler_v2 beside autoscalerOptions.version", "Remove the variable."}});
}

/// KubeRay 1.4 still accepts labels in rayStartParams. A pod that was started with them shows that release.
bool has_labelled_node(const model::Snapshot& snapshot) {
  return std::ranges::any_of(snapshot.pods,
                             [](const api::Pod& pod) { return text::contains(pod.spec.text(), " --labels="); });
}

void add_group_rules(const Spec& spec, const model::Snapshot& snapshot, const Json& group, std::vector<Rule>& rules) {
  const std::string name = group.contains("groupName") ? "group " + json::text(group, "groupName") : "the head";
  const bool has_autoscaler_v2 =
      json::text(snapshot.spec(), "autoscalerOptions.version") == "v2" || variable_asks_for_v2(spec);
  const bool has_priority = json::integer(group, "priority").value_or(0) != 0;
  rules.insert(
      rules.end(),
      {{json::at(group, "rayStartParams").contains("labels") && !has_labelled_node(snapshot),
        "rayStartParams.labels in " + name, "Give them in the group's own field, labels."},
       {spec.autoscaling && json::boolean(group, "suspend").value_or(false), "suspend in " + name,
        "The autoscaler cannot suspend a group; set its maxReplicas to 0."},
       {group.contains("idleTimeoutSeconds") && !has_autoscaler_v2, "idleTimeoutSeconds in " + name,
        "Remove it, or set spec.autoscalerOptions.version to v2."},
       {has_priority && !(has_autoscaler_v2 && model::parse_version(spec.ray_version) >= std::array{2, 56, 0}),
        "priority in " + name, "It needs spec.autoscalerOptions.version v2, and spec.rayVersion 2.56 or later."}});
}

}  // namespace

std::optional<model::Refusal> find_broken_rule(const Spec& spec, const model::Snapshot& snapshot) {
  std::vector<Rule> rules;
  add_storage_rules(spec, snapshot.wanted.meta, rules);
  add_autoscaler_rules(spec, rules);
  add_group_rules(spec, snapshot, json::member(snapshot.spec(), "headGroupSpec"), rules);
  for (const Json& group : json::list(snapshot.spec(), "workerGroupSpecs"))
    add_group_rules(spec, snapshot, group, rules);
  const auto broken = std::ranges::find_if(rules, &Rule::is_broken);
  if (broken == rules.end()) return refuse_release(spec, snapshot, version_in_tag(spec.head.image()));
  return model::Refusal{
      fmt::format("KubeRay does not accept {}, so a deleted pod would not come back", broken->resource),
      broken->remedy};
}

}  // namespace sparkops::ray
