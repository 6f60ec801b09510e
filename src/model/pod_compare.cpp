#include "sparkops/model/pod_compare.hpp"

#include <algorithm>

#include "sparkops/api/names.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::model {
namespace {

/// Adds a managedFields set to `tree`, under the keys of the normal form.
void add_field_set(const Json& field_set, Json& tree) {
  if (tree.is_null()) tree = Json::object();
  for (const auto& [key, below] : json::fields(field_set)) {
    if (key.starts_with("f:")) add_field_set(below, tree[key.substr(2)]);
    if (!key.starts_with("k:")) continue;
    // A port's key also has its protocol, which sorts after the number.
    const Json identity = json::parse_or_null(std::string_view(key).substr(2));
    if (!json::fields(identity).empty()) add_field_set(below, tree["[" + json::display(identity.front()) + "]"]);
  }
}

/// What a pod's creator sent, at one place in the pod.
class Submitted {
 public:
  explicit Submitted(const Json& tree) : tree_(&tree) {}

  [[nodiscard]] bool sent() const { return !tree_->is_null(); }
  [[nodiscard]] Submitted at(const std::string& key) const {
    // An atomic map is recorded without its fields. So is the empty struct that Go clients always send.
    if (atomic_ && tree_->empty()) return *this;
    Submitted child(json::member(*tree_, key));
    child.atomic_ = key == "nodeSelector" || key.ends_with("Ref");
    return child;
  }

 private:
  const Json* tree_;
  bool atomic_ = false;
};

bool is_within(const Json& part, const Json& whole) {
  if (part.is_object()) {
    return std::ranges::all_of(json::fields(part), [&](const auto& field) {
      return is_within(field.second, json::member(whole, field.first));
    });
  }
  if (!part.is_array() || part.empty() || !part.front().is_object()) return part == whole;
  return std::ranges::all_of(json::list(part), [&](const Json& item) {
    return std::ranges::any_of(json::list(whole), [&](const Json& other) { return is_within(item, other); });
  });
}

/// Drops the tolerations that the API server adds: for an unreachable node, and for each extended resource.
void drop_admitted_tolerations(Json& live, const Json& wanted) {
  if (!json::member(live, "tolerations").is_array()) return;
  const std::string containers = json::dump(json::member(wanted, "containers"));
  std::erase_if(live["tolerations"].get_ref<Json::array_t&>(), [&](const Json& toleration) {
    const std::string key = json::text(toleration, "key");
    const bool asked_for =
        std::ranges::find(json::list(wanted, "tolerations"), toleration) != json::list(wanted, "tolerations").end();
    return !asked_for && (key.starts_with("node.kubernetes.io/") ||
                          (text::contains(key, "/") && text::contains(containers, "\"" + key + "\":")));
  });
  if (live["tolerations"].empty()) live.erase("tolerations");
}

class Walk {
 public:
  Walk(const CompareRules& rules, bool creator_is_known, Comparison& result)
      : rules_(rules), creator_is_known_(creator_is_known), result_(result) {}

  void fields(const Json& wanted, const Json& live, const Submitted& submitted, const std::string& path) {
    const auto child_path = [&](const std::string& key) {
      return key.starts_with('[') ? path + key : json::child_path(path, key);
    };
    for (const auto& [key, value] : json::fields(wanted)) {
      const std::string child = child_path(key);
      if (!skipped(child)) field(value, json::member(live, key), submitted.at(key), child);
    }
    for (const auto& [key, value] : json::fields(live)) {
      if (wanted.contains(key)) continue;
      const std::string child = child_path(key);
      if (!skipped(child)) extra(value, submitted.at(key), child);
    }
  }

  void extra(const Json& live, const Submitted& submitted, const std::string& path) {
    if ((creator_is_known_ && !submitted.sent()) || is_always_admitted(path) || !rules_.spec_was_edited) return;
    const Extra verdict = rules_.judge_extra(path, live);
    if (verdict == Extra::AddedByCreator) return;
    if (live.is_object() && !path.ends_with(']')) return fields(Json::object(), live, submitted, path);
    // Admission may overwrite a pull policy that the API server had already filled in.
    const bool certain = verdict == Extra::Removed && creator_is_known_ && !path.ends_with(".imagePullPolicy");
    (certain ? result_.certain : result_.doubtful).push_back(change(path, live, nullptr));
  }

 private:
  [[nodiscard]] bool skipped(const std::string& path) const {
    return text::is_one_of(path, {"labels", "annotations", "initContainerOrder"}) || rules_.skip(path);
  }

  static bool is_always_admitted(std::string_view path) {
    return text::is_one_of(path, {"priority", "preemptionPolicy", "overhead"}) ||
           path.starts_with("volumes[kube-api-access-") ||
           path.ends_with("[/var/run/secrets/kubernetes.io/serviceaccount]") || path.ends_with(" again]") ||
           path.ends_with(".hostPort");
  }

  void field(const Json& wanted, const Json& live, const Submitted& submitted, const std::string& path) {
    if (wanted == live) return;
    if (wanted.is_object() && (live.is_object() || !path.ends_with(']'))) return fields(wanted, live, submitted, path);
    if (path.ends_with("].image") && wanted.is_string())
      return result_.add_image(path, json::text(live), json::text(wanted));
    // Admission appends to lists. Autoscalers and service meshes rewrite resources and probes.
    const bool appended = wanted.is_array() && is_within(wanted, live);
    if (appended && (!rules_.spec_was_edited || is_within(live, wanted))) return;
    const bool rewritten = !rules_.spec_was_edited && text::contains_any(path, {".resources.", "Probe."});
    const bool forced_pull = path.ends_with(".imagePullPolicy") && live == "Always";
    (appended || rewritten || forced_pull ? result_.doubtful : result_.certain).push_back(change(path, live, wanted));
  }

  const CompareRules& rules_;
  bool creator_is_known_;
  Comparison& result_;
};

void compare_init_order(const Json& wanted, const Json& live, Comparison& result) {
  const std::vector<std::string> order = json::strings(wanted, "initContainerOrder");
  std::vector<std::string> live_order = json::strings(live, "initContainerOrder");
  std::erase_if(live_order, [&](const std::string& name) { return std::ranges::find(order, name) == order.end(); });
  if (live_order.size() == order.size() && live_order != order)
    result.certain.push_back(change("initContainers", live_order, order));
}

Comparison compare_spec(const Json& wanted, const api::Pod& pod, const CompareRules& rules) {
  const Json whole = {{"spec", pod.spec.unpack()}};
  Json live = normal_form(whole);
  drop_admitted_tolerations(live, wanted);
  Json submitted;
  for (const Json& field_set : pod.submitted.unpack()) add_field_set(field_set, submitted);

  Comparison result;
  Walk(rules, submitted.contains("containers"), result).fields(wanted, live, Submitted(submitted), "");
  compare_init_order(wanted, live, result);
  if (rules.compare_more) rules.compare_more(json::member(whole, "spec"), result);
  return result;
}

void compare_entries(const std::string& map, const Json& wanted, const StringMap& live,
                     const std::vector<std::string>& sent, const CompareRules& rules, Comparison& result) {
  for (const auto& [key, value] : json::fields(wanted)) {
    const std::string path = map + "[" + key + "]";
    const Json live_value = live.contains(key) ? Json(live.at(key)) : Json();
    if (live_value != value && !rules.skip(path)) result.certain.push_back(change(path, live_value, value));
  }
  if (!rules.spec_was_edited) return;
  for (const std::string& key : sent) {
    const bool is_bookkeeping = key.starts_with(api::keys::prefix) && key != api::keys::login;
    if (wanted.contains(key) || !live.contains(key) || is_bookkeeping) continue;
    const std::string path = map + "[" + key + "]";
    const Json value = live.at(key);
    const Extra verdict = rules.skip(path) ? Extra::AddedByCreator : rules.judge_extra(path, value);
    if (verdict != Extra::AddedByCreator)
      (verdict == Extra::Removed ? result.certain : result.doubtful).push_back(change(path, value, nullptr));
  }
}

}  // namespace

PodComparer::PodComparer(const Json& wanted, CompareRules rules)
    : wanted_(normal_form(wanted)), rules_(std::move(rules)) {}

Comparison PodComparer::compare(const api::Pod& live) {
  const auto [known, is_new] = by_spec_.try_emplace({live.spec.text().data(), live.submitted.text().data()});
  if (is_new) known->second = compare_spec(wanted_, live, rules_);
  Comparison result = known->second;

  static const api::Writer nobody;
  const auto found = std::ranges::find_if(live.meta.writers, &api::Writer::wrote_spec);
  const api::Writer& creator = found == live.meta.writers.end() ? nobody : *found;
  compare_entries("labels", json::member(wanted_, "labels"), live.meta.labels, creator.labels, rules_, result);
  compare_entries("annotations", json::member(wanted_, "annotations"), live.meta.annotations, creator.annotations,
                  rules_, result);
  return result;
}

}  // namespace sparkops::model
