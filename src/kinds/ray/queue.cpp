#include "sparkops/model/queue.hpp"

#include "sparkops/base/format.hpp"
#include "sparkops/kinds/ray/nested.hpp"
#include "sparkops/model/builders.hpp"

namespace sparkops::ray {
namespace {

Json as_kueue_sees(const Json& spec) {
  const Json& head = json::member(spec, "headGroupSpec");
  // For an elastic job, Kueue compares only which groups there are.
  const bool is_elastic =
      !json::named(json::at(head, "template.spec.schedulingGates"), model::kueue::elastic_gate).is_null();
  Json::array_t groups = json::list(spec, "workerGroupSpecs");
  groups.insert(groups.begin(), head);
  Json seen = Json::array();
  for (const Json& group : groups) {
    Json& pod_set = seen.emplace_back(Json{{"group", json::text(group, "groupName")}});
    if (is_elastic) continue;
    pod_set["count"] = json::integer(group, "replicas").value_or(1) * json::integer(group, "numOfHosts").value_or(1);
    for (const std::string list : {"containers", "initContainers"})
      pod_set[list] = json::at(group, "template.spec." + list);
  }
  return {{"podSets", seen}};
}

}  // namespace

bool is_requeued_for(const api::Object& resource, const Json& before, const Json& after) {
  return model::kueue::manages(resource.meta) &&
         !model::edits_between(as_kueue_sees(before), as_kueue_sees(after), "").empty();
}

std::string requeue_warning(const api::Object& resource) {
  return fmt::format(
      "Kueue stops the whole cluster for this edit, and it then waits in the queue {} until there is room",
      resource.meta.label(model::kueue::queue_label));
}

}  // namespace sparkops::ray
