#include "kinds/ray/surge.hpp"

#include "sparkops/api/names.hpp"

namespace sparkops::ray {
namespace {

const std::string superseded_group = "sparkops-superseded";

bool is_superseded(const api::Pod& worker) {
  return worker.meta.label(group_label) == superseded_group && worker.meta.labels.contains(api::keys::superseded);
}

}  // namespace

const std::string& group_of(const api::Pod& worker) {
  return worker.meta.label(is_superseded(worker) ? api::keys::superseded : group_label);
}

void allow_for_surge(const Spec& spec, const Group& group, model::PodSet& set) {
  if (group.is_head) return;
  for (model::Member& member : set.members) {
    if (!is_superseded(*member.pod)) continue;
    member.is_superseded = true;
    member.must_go = "a surge worker replaces it";
    std::erase_if(member.differences, [](const model::Difference& difference) {
      return difference.change.before == superseded_group || difference.change.field.ends_with("/superseded]");
    });
  }
  if (spec.autoscaling) {
    set.cannot_surge = "Ray's autoscaler fails when a surge takes a worker out of its group";
  } else if (group.hosts > 1) {
    set.cannot_surge = "its replicas have several hosts";
  } else {
    set.supersession["metadata"]["labels"] = {{group_label, superseded_group}, {api::keys::superseded, group.name}};
  }
}

}  // namespace sparkops::ray
