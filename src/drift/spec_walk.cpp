#include "drift/spec_walk.hpp"

#include <algorithm>

#include "drift/provenance.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/drift/meaning.hpp"
#include "sparkops/model/image.hpp"

namespace sparkops::drift {
namespace {

using model::Cause;
using Place = Provenance::Place;

bool has_all_of(const Json& whole, const Json& part) {
  return std::ranges::all_of(json::list(part), [&](const Json& item) {
    return std::ranges::find(json::list(whole), item) != json::list(whole).end();
  });
}

/// Drops the tolerations that the API server adds: for an unreachable node, and for each extended resource.
void drop_admitted_tolerations(Json& live, const Json& wanted) {
  if (!json::member(live, "tolerations").is_array()) return;
  std::string containers;
  std::erase_if(live["tolerations"].get_ref<Json::array_t&>(), [&](const Json& toleration) {
    if (std::ranges::count(json::list(wanted, "tolerations"), toleration) > 0) return false;
    const std::string key = json::text(toleration, "key");
    const bool for_lost_node =
        text::is_one_of(key, {"node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"}) &&
        json::integer(toleration, "tolerationSeconds") == 300;
    if (!for_lost_node && containers.empty()) containers = json::dump(json::member(wanted, "containers"));
    const bool for_resource = text::contains(key, "/") && text::contains(containers, "\"" + key + "\":");
    return for_lost_node || for_resource;
  });
  if (live["tolerations"].empty()) live.erase("tolerations");
}

class Walk {
 public:
  Walk(const Creator& creator, bool creator_is_known) : creator_(creator), creator_is_known_(creator_is_known) {}

  void fields(const Json& wanted, const Json& live, const Place& place, const std::string& path) {
    const auto visit = [&](const std::string& key, const Json& wanted_value, const Json& live_value) {
      if (wanted_value == live_value) return;
      const std::string child = key.starts_with('[') ? path + key : json::child_path(path, key);
      if (!is_skipped(child)) field(wanted_value, live_value, place.at(key), child);
    };
    for (const auto& [key, value] : json::fields(wanted)) visit(key, value, json::member(live, key));
    for (const auto& [key, value] : json::fields(live)) {
      if (!wanted.contains(key)) visit(key, Json(), value);
    }
  }

  model::Differences found;

 private:
  [[nodiscard]] bool is_skipped(const std::string& path) const {
    return text::is_one_of(path, {"labels", "annotations", "initContainerOrder", "nodeName"}) ||
           path.starts_with("volumes[kube-api-access-") ||
           path.ends_with("[/var/run/secrets/kubernetes.io/serviceaccount]") || creator_.skips(path);
  }

  void add(Cause cause, const std::string& path, const Json& live, const Json& wanted, const char* evidence) {
    found.push_back(model::difference(cause, path, live, wanted, evidence));
  }

  void field(const Json& wanted, const Json& live, const Place& place, const std::string& path) {
    // An item that came or went is one difference, and not one for each of its fields.
    const bool is_one_item = path.ends_with(']') && (wanted.is_null() || live.is_null());
    const bool has_fields = (wanted.is_object() || wanted.is_null()) && (live.is_object() || live.is_null());
    if (has_fields && !is_one_item) return fields(wanted, live, place, path);

    if (place.was_written_later()) return overwritten(wanted, live, path);
    if (wanted.is_null()) return extra(live, place, path);
    if (!place.was_sent() && (creator_is_known_ || live.is_null()))
      return add(Cause::Edit, path, live, wanted, not_sent);
    changed(wanted, live, path);
  }

  void overwritten(const Json& wanted, const Json& live, const std::string& path) {
    if (path.ends_with("].image"))
      return add(Cause::OutsideSpec, path, live, wanted, "it was changed on the pod itself");
    // A queue or a resize adds what the spec never had, which is no trace of an edit.
    if (!wanted.is_null())
      add(Cause::Untraceable, path, live, wanted,
          "it was changed on the running pod, which hides what it was made with");
  }

  void extra(const Json& live, const Place& place, const std::string& path) {
    if (!creator_is_known_) {
      if (!text::is_one_of(path, {"priority", "preemptionPolicy"}) && !path.starts_with("overhead"))
        add(Cause::Untraceable, path, live, nullptr, "the pod has no managedFields to tell who added it");
      return;
    }
    if (!place.was_sent()) return;
    if (place.is_inside_a_value() || is_defaulted(std::string_view(path).substr(path.rfind('.') + 1))) {
      const bool is_option = creator_.judge_extra(path) != Extra::Removed;
      if (!is_option) return changed(nullptr, live, path);
    }
    // The rest of a whole container may be admission's, and different on each pod.
    const bool is_container =
        live.contains("image") && path.find(']') == path.size() - 1 && !path.starts_with("volumes");
    const Json shown = is_container ? Json{{"name", json::at(live, "name")}, {"image", json::at(live, "image")}} : live;
    found.push_back(extra_difference(creator_.judge_extra(path), path, shown));
  }

  void changed(const Json& wanted, const Json& live, const std::string& path) {
    if (path.ends_with("].image")) return found.push_back(image_difference(path, json::text(live), json::text(wanted)));
    const bool is_longer = wanted.is_array() && live.size() > wanted.size() && has_all_of(live, wanted);
    add(Cause::Admission, path, live, wanted, may_be_admission);
    found.back().is_usual = is_longer || (path.ends_with(".imagePullPolicy") && live == "Always");
  }

  const Creator& creator_;
  bool creator_is_known_;
};

void compare_init_order(const Json& wanted, const Json& live, model::Differences& found) {
  const std::vector<std::string> order = json::strings(wanted, "initContainerOrder");
  std::vector<std::string> live_order = json::strings(live, "initContainerOrder");
  std::erase_if(live_order, [&](const std::string& name) { return std::ranges::find(order, name) == order.end(); });
  if (live_order.size() == order.size() && live_order != order)
    found.push_back(model::difference(Cause::Admission, "initContainers", live_order, order, may_be_admission));
}

}  // namespace

model::Difference image_difference(const std::string& field, const std::string& live, const std::string& wanted) {
  const model::ImageMatch match = model::match_image(wanted, live);
  if (match == model::ImageMatch::OtherTag)
    return model::difference(Cause::Edit, field, live, wanted, "the pod has another tag of that repository");
  model::Difference made = model::difference(Cause::Admission, field, live, wanted, may_be_admission);
  made.is_usual = match == model::ImageMatch::Mirrored;
  return made;
}

model::Difference extra_difference(Extra extra, const std::string& path, const Json& live) {
  if (extra == Extra::Removed) {
    return model::difference(Cause::Edit, path, live, nullptr,
                             "the pod was created with it, and it does not follow from this spec");
  }
  model::Difference made = model::difference(Cause::OperatorDefault, path, live, nullptr,
                                             "a removed field looks the same as a default of the operator's");
  made.is_usual = extra == Extra::Usual;
  return made;
}

model::Differences compare_spec(const Json& wanted, const api::UnpackedPod& unpacked, const Creator& creator) {
  Json live = meaning_of_spec(unpacked.spec);
  drop_admitted_tolerations(live, wanted);
  const std::shared_ptr<const Provenance> provenance = Provenance::of(unpacked.pod);
  Walk walk(creator, provenance->is_known());
  walk.fields(wanted, live, provenance->top(), "");
  compare_init_order(wanted, live, walk.found);
  return std::move(walk.found);
}

}  // namespace sparkops::drift
