#include "kinds/ray/operator_defaults.hpp"

#include <algorithm>
#include <set>

#include "kinds/ray/start_params.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::ray {
namespace {

using model::Cause;
using model::Difference;

/// A place where a default can go.
struct Slot {
  enum class Kind { Label, Annotation, Variable, Sidecar, PodField };
  Kind kind;
  std::string name;

  friend auto operator<=>(const Slot&, const Slot&) = default;
};

std::optional<Slot> slot_at(const Group& group, std::string_view path) {
  for (const auto& [prefix, kind] : {std::pair{std::string("labels["), Slot::Kind::Label},
                                     {"annotations[", Slot::Kind::Annotation},
                                     {"containers[" + group.container_name() + "].env[", Slot::Kind::Variable},
                                     {"containers[", Slot::Kind::Sidecar}}) {
    if (path.starts_with(prefix) && path.find(']', prefix.size()) == path.size() - 1)
      return Slot{kind, std::string(path.substr(prefix.size(), path.size() - prefix.size() - 1))};
  }
  if (text::starts_with_any(path, {"schedulerName", "priorityClassName", "schedulingGroup"}))
    return Slot{Slot::Kind::PodField, text::cut(path, '.').first};
  return std::nullopt;
}

bool is_filled(const api::Pod& pod, const Slot& slot) {
  if (slot.kind == Slot::Kind::Label) return pod.meta.labels.contains(slot.name);
  if (slot.kind == Slot::Kind::Annotation) return pod.meta.annotations.contains(slot.name);
  if (slot.name == "schedulerName") return !text::contains(pod.spec.text(), "\"default-scheduler\"");
  return text::contains(pod.spec.text(), json::dump(slot.name));
}

/// The value in a slot of a pod or a template. Only labels, annotations and variables have one.
Json value_in(const Json& pod, const Json& container, const Slot& slot) {
  if (slot.kind == Slot::Kind::Variable) return json::named(json::member(container, "env"), slot.name);
  return json::member(json::at(pod, slot.kind == Slot::Kind::Label ? "metadata.labels" : "metadata.annotations"),
                      slot.name);
}

/// KubeRay appends its defaults, so whatever stands before an item of the template's was the template's.
bool stands_before_own(const Json& live_items, const Json& own_items, const std::string& name) {
  const Json::array_t& items = json::list(live_items);
  const auto found = std::ranges::find(items, name, [](const Json& item) { return json::text(item, "name"); });
  return std::any_of(found, items.end(), [&](const Json& later) {
    const std::string other = json::text(later, "name");
    // A variable with one of Ray's names proves nothing: KubeRay may have appended it before the template had it.
    const Json& own = json::named(own_items, other);
    return later.contains("image") ? !own.is_null() || other == "autoscaler"
                                   : own == later && !other.starts_with("RAY_");
  });
}

class Comparison {
 public:
  Comparison(const Spec& spec, std::vector<model::PodSet>& sets) : groups_(spec.groups()), sets_(sets) {}

  void settle() {
    for_each_doubt([&](const Doubt& doubt) { ask_the_pod(doubt); });
    for (model::PodSet& set : sets_) {
      for (model::Member& member : set.members) {
        std::erase_if(member.differences, [&](const Difference& difference) {
          return difference.cause == Cause::OperatorDefault && defaults_.contains(difference.identity);
        });
      }
    }
    for_each_doubt([&](const Doubt& doubt) { ask_other_pods(doubt); });
    for_each_doubt([&](const Doubt& doubt) {
      if (doubt.group.is_head && has_defaults() && is_hidden_from_workers(doubt)) doubt.difference.is_usual = true;
    });
  }

 private:
  struct Doubt {
    const Group& group;
    const api::Pod& pod;
    Slot slot;
    Difference& difference;

    void blame_edit(std::string evidence) const {
      difference.cause = Cause::Edit;
      difference.change.evidence = std::move(evidence);
    }
  };

  template <typename Visit>
  void for_each_doubt(const Visit& visit) {
    for (std::size_t index = 0; index < groups_.size(); ++index) {
      for (model::Member& member : sets_[index].members) {
        for (Difference& difference : member.differences) {
          if (difference.cause != Cause::OperatorDefault) continue;
          visit(Doubt{*groups_[index], *member.pod, slot_at(*groups_[index], difference.change.field).value(),
                      difference});
        }
      }
    }
  }

  const Json& spec_of(const api::Pod& pod) {
    const auto [known, is_new] = specs_.try_emplace(pod.spec.text().data());
    if (is_new) known->second = pod.spec.unpack();
    return known->second;
  }
  const Json& container_of(const Doubt& doubt) {
    return json::named(json::member(spec_of(doubt.pod), "containers"), doubt.group.container_name());
  }

  void ask_the_pod(const Doubt& doubt) {
    const Json& spec = spec_of(doubt.pod);
    const char* by_order = "it comes before an item of the spec, and KubeRay adds its own defaults last";
    if (doubt.slot.kind == Slot::Kind::Sidecar &&
        stands_before_own(json::member(spec, "containers"), json::at(doubt.group.pod_template, "spec.containers"),
                          doubt.slot.name))
      doubt.blame_edit(by_order);
    if (doubt.slot.kind != Slot::Kind::Variable) return;
    // KubeRay copies the template's variables to a worker's init container before it adds its defaults.
    const Json& waiter = json::named(json::member(spec, "initContainers"), wait_container);
    if (text::contains(command_of(waiter), "ray health-check")) {
      if (!json::named(json::member(waiter, "env"), doubt.slot.name).is_null())
        return doubt.blame_edit("the init container has it too, which gets only the template's variables");
      defaults_.insert(doubt.difference.identity);
    } else if (stands_before_own(json::member(container_of(doubt), "env"), json::member(doubt.group.container(), "env"),
                                 doubt.slot.name)) {
      doubt.blame_edit(by_order);
    }
  }

  void ask_other_pods(const Doubt& doubt) {
    const api::Pod* other = newest_without(doubt.slot, doubt.group.is_head);
    // The pods of a cluster are made within moments, and an older one may be from before the default.
    if (other != nullptr && other->meta.created + std::chrono::seconds(2) >= doubt.pod.meta.created)
      return doubt.blame_edit(other->ref().brief() + " lacks it, so it is not one of KubeRay's defaults");
    (doubt.group.is_head ? on_head_ : on_workers_).insert(doubt.difference.identity);
  }

  /// Heads and workers each have sidecars of their own.
  const api::Pod* newest_without(const Slot& slot, bool for_head) {
    const auto [newest, is_new] = lacking_.try_emplace({slot, for_head});
    for (std::size_t index = 0; is_new && index < groups_.size(); ++index) {
      if (slot.kind == Slot::Kind::Sidecar && groups_[index]->is_head != for_head) continue;
      for (const model::Member& member : sets_[index].members) {
        const api::Pod& pod = *member.pod;
        const bool is_newer = newest->second == nullptr || pod.meta.created > newest->second->meta.created;
        if (is_newer && !drift::is_our_own(pod) && !is_filled(pod, slot)) newest->second = &pod;
      }
    }
    return newest->second;
  }

  [[nodiscard]] bool has_defaults() const {
    return !defaults_.empty() ||
           std::ranges::any_of(on_head_, [&](const std::string& identity) { return on_workers_.contains(identity); });
  }

  /// Every group sets a value of its own there, which is how one overrides a default. No worker can ever show it.
  bool is_hidden_from_workers(const Doubt& doubt) {
    if (doubt.slot.kind == Slot::Kind::Sidecar || doubt.slot.kind == Slot::Kind::PodField) return false;
    const Json head = {{"metadata", {{"labels", doubt.pod.meta.labels}, {"annotations", doubt.pod.meta.annotations}}}};
    const Json value = value_in(head, container_of(doubt), doubt.slot);
    return std::all_of(groups_.begin() + 1, groups_.end(), [&](const Group* group) {
      const Json own = value_in(group->pod_template, group->container(), doubt.slot);
      // A webhook may have added to the head's value, so a group's value counts as the same if the head's contains it.
      const auto text_of = [](const Json& item) {
        return item.is_object() ? json::text(item, "value") : json::text(item);
      };
      return !own.is_null() && !text::contains(text_of(value), text_of(own));
    });
  }

  std::vector<const Group*> groups_;
  std::vector<model::PodSet>& sets_;
  std::map<const char*, Json> specs_;
  std::map<std::pair<Slot, bool>, const api::Pod*> lacking_;
  // By identity.
  std::set<std::string> defaults_;
  std::set<std::string> on_head_;
  std::set<std::string> on_workers_;
};

}  // namespace

drift::Extra judge_extra(const Group& group, std::string_view path) {
  const std::optional<Slot> slot = slot_at(group, path);
  // KubeRay's autoscaler and a variable that is there twice follow from the spec.
  if (!slot || path == "containers[autoscaler]" || slot->name.ends_with(" again")) return drift::Extra::Removed;
  const bool is_for_a_scheduler =
      slot->kind == Slot::Kind::PodField ||
      text::is_one_of(slot->name, {"applicationId", "queue", "task-group-name"}) ||
      text::contains_any(path, {"volcano.sh/", "yunikorn.apache.org/", "[scheduling.", "kai.scheduler/"});
  const bool is_in_its_name = text::starts_with_any(slot->name, {"ray.io/", "KUBERAY_"});
  return is_for_a_scheduler || is_in_its_name ? drift::Extra::Usual : drift::Extra::Configurable;
}

void tell_defaults_from_removals(const Spec& spec, std::vector<model::PodSet>& sets) {
  Comparison(spec, sets).settle();
}

}  // namespace sparkops::ray
