#include "sparkops/drift/compare.hpp"

#include <algorithm>

#include "drift/spec_walk.hpp"
#include "sparkops/api/names.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/base/version.hpp"
#include "sparkops/drift/meaning.hpp"

namespace sparkops::drift {
namespace {

using model::Cause;
using WrittenKeys = std::vector<std::string> api::Writer::*;

bool has_key(const api::Writer& writer, WrittenKeys keys, const std::string& key) {
  return std::ranges::find(writer.*keys, key) != (writer.*keys).end();
}

class Comparer {
 public:
  Comparer(const model::PodTemplate& wanted, Creator creator) : wanted_(wanted), creator_(std::move(creator)) {}

  [[nodiscard]] Json expected(const api::UnpackedPod& live) const {
    return is_our_own(live.pod) ? wanted_.pod : creator_.expected(live);
  }

  model::Differences compare(const api::Pod& pod) {
    const Compared& compared = compare_once(pod);
    model::Differences found = compared.differences;
    compare_node(compared.node, pod, found);
    compare_entries("labels", compared.labels, pod, pod.meta.labels, &api::Writer::labels, found);
    compare_entries("annotations", compared.annotations, pod, pod.meta.annotations, &api::Writer::annotations, found);
    return found;
  }

 private:
  struct Compared {
    PackedJson spec;  // These two own the text that the key of `by_spec_` points into.
    PackedJson spec_fields;
    model::Differences differences;
    StringMap labels;
    StringMap annotations;
    std::string node;
  };

  /// Replicas have the same spec, so each distinct spec is compared once.
  const Compared& compare_once(const api::Pod& pod) {
    const auto [entry, is_new] = by_spec_.try_emplace({pod.spec.text(), pod.spec_fields.text()});
    if (!is_new) return entry->second;
    const api::UnpackedPod live(pod);
    const Json wanted = meaning_of(expected(live));
    model::Differences found = compare_spec(wanted, live, creator_);
    if (creator_.compare_more) std::ranges::move(creator_.compare_more(live), std::back_inserter(found));
    for (model::Difference& one : found)
      one.identity = text::replace_all(one.identity, "containers[" + wanted_.container + "]", "main");
    return entry->second = {pod.spec,
                            pod.spec_fields,
                            std::move(found),
                            json::string_map(wanted, "labels"),
                            json::string_map(wanted, "annotations"),
                            json::text(wanted, "nodeName")};
  }

  /// Stamps leave the node out, since it is mostly the scheduler's.
  static void compare_node(const std::string& wanted, const api::Pod& pod, model::Differences& found) {
    const bool was_named = text::contains(pod.spec_fields.text(), "\"f:nodeName\"");
    if (wanted.empty() ? !was_named : wanted == pod.node) return;
    found.push_back(model::difference(Cause::OutsideSpec, "nodeName", pod.node.empty() ? Json() : Json(pod.node),
                                      wanted.empty() ? Json() : Json(wanted), "the pod's nodeName is not the spec's"));
  }

  void compare_entries(const std::string& map, const StringMap& wanted, const api::Pod& pod, const StringMap& live,
                       WrittenKeys keys, model::Differences& found) const {
    const api::Writer* creator = pod.creator();
    for (const auto& [key, value] : wanted) {
      const auto entry = live.find(key);
      if (entry != live.end() && entry->second == value) continue;
      const std::string path = map + "[" + key + "]";
      if (creator_.skips(path)) continue;
      const Json before = entry == live.end() ? Json() : Json(entry->second);
      const auto wrote_it = [&, &name = key](const api::Writer& writer) { return has_key(writer, keys, name); };
      if (creator != nullptr ? wrote_it(*creator) : !before.is_null()) {
        found.push_back(model::difference(Cause::Admission, path, before, value, may_be_admission));
      } else if (std::ranges::any_of(pod.meta.writers, wrote_it)) {
        found.push_back(
            model::difference(Cause::Untraceable, path, before, value, "it was changed on the running pod"));
      } else {
        found.push_back(model::difference(Cause::Edit, path, before, value, not_sent));
      }
    }
    if (creator == nullptr) return;
    for (const std::string& key : creator->*keys) {
      const bool is_bookkeeping = key.starts_with(api::keys::prefix) && key != api::keys::login;
      if (wanted.contains(key) || !live.contains(key) || is_bookkeeping) continue;
      const std::string path = map + "[" + key + "]";
      if (creator_.skips(path)) continue;
      const Extra extra = key == api::keys::login || is_our_own(pod) ? Extra::Removed : creator_.judge_extra(path);
      found.push_back(extra_difference(extra, path, live.at(key)));
    }
  }

  const model::PodTemplate& wanted_;
  Creator creator_;
  std::map<std::pair<std::string_view, std::string_view>, Compared> by_spec_;
};

}  // namespace

bool is_our_own(const api::Pod& pod) {
  const api::Writer* creator = pod.creator();
  return creator != nullptr && creator->manager == product_name;
}

model::PodSet compare_set(const model::PodTemplate& wanted, const std::vector<const api::Pod*>& pods, Creator creator) {
  const auto comparer = std::make_shared<Comparer>(wanted, std::move(creator));
  model::PodSet set{.name = wanted.set,
                    .expected = [comparer](const api::Pod& pod) { return comparer->expected(api::UnpackedPod(pod)); },
                    .compare = [comparer](const api::Pod& pod) { return comparer->compare(pod); }};
  set.members.reserve(pods.size());
  for (const api::Pod* pod : pods) set.members.push_back({.pod = pod, .differences = comparer->compare(*pod)});
  return set;
}

}  // namespace sparkops::drift
