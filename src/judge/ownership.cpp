#include "judge/ownership.hpp"

#include <algorithm>

#include "sparkops/base/text.hpp"
#include "sparkops/base/version.hpp"
#include "sparkops/model/queue.hpp"
#include "sparkops/model/spelling.hpp"

namespace sparkops::judge {
namespace {

/// Who owns one place in a spec: the field sets of those who apply files, and of all others. Null for nobody.
struct Owners {
  const Json& authors;
  const Json& others;

  [[nodiscard]] bool only_others() const { return authors.is_null() && !others.is_null(); }
  /// The value is recorded as a whole, so all within it has the same owner.
  [[nodiscard]] bool others_have_all() const { return only_others() && others.empty(); }
  [[nodiscard]] Owners at(const std::string& key) const {
    return others_have_all() ? *this : Owners{json::member(authors, key), json::member(others, key)};
  }
};

/// Whether the field manager is a deployment tool. Its fields come from a file too, so -f may replace them.
bool is_deployer(std::string_view manager) {
  return text::starts_with_any(text::lower(manager),
                               {"argocd", "before-first-apply", "helm", "kubectl-last-applied", "kubectl-replace",
                                "kustomize-controller", "pulumi", "terraform"});
}

/// Keeps the stored list if it has every wanted item, since a queue appends items of its own.
void keep_added_items(Json& wanted, const Json& stored) {
  const auto is_stored = [&](const Json& item) {
    return std::ranges::any_of(stored, [&](const Json& other) { return model::spelt_like(item, other) == other; });
  };
  if (std::ranges::all_of(json::list(wanted), is_stored)) wanted = stored;
}

/// Ray's worker groups are recorded as a whole, under whoever last wrote to any. So only what Kueue is known to add
/// there is kept.
void keep_what_kueue_adds(Json& group, const Json& stored_groups) {
  const auto stored = std::ranges::find(json::list(stored_groups), json::text(group, "groupName"),
                                        [](const Json& other) { return json::text(other, "groupName"); });
  if (stored == json::list(stored_groups).end() || !json::at(group, "template.spec").is_object()) return;
  const auto keep_entries = [&](const char* map, std::string_view prefix) {
    for (const auto& [key, value] : json::fields(*stored, map)) {
      if (key.starts_with(prefix) && (json::at(group, map).is_object() || json::at(group, map).is_null()))
        json::place(group, map).emplace(key, value);
    }
  };
  const Json& pod = json::at(group, "template.spec");
  if (!pod.contains("nodeSelector") || !json::member(pod, "nodeSelector").is_null())
    keep_entries("template.spec.nodeSelector", "");
  for (const char* map : {"template.metadata.labels", "template.metadata.annotations"})
    keep_entries(map, model::kueue::prefix);
  for (const char* list : {"template.spec.tolerations", "template.spec.schedulingGates"}) {
    if (json::at(*stored, list).is_array()) keep_added_items(json::place(group, list), json::at(*stored, list));
  }
}

class Keeper {
 public:
  explicit Keeper(bool is_queued) : is_queued_(is_queued) {}

  /// `wanted` is null where the file lacks the field.
  void keep(const std::string& field, Json& wanted, const Json& stored, const Owners& owners) const {
    if (owners.others.is_null() || (!wanted.is_null() && wanted.type() != stored.type())) return;
    if (field == "workerGroupSpecs" && owners.others_have_all()) {
      for (std::size_t index = 0; is_queued_ && index < wanted.size(); ++index)
        keep_what_kueue_adds(wanted[index], stored);
    } else if (wanted.is_null() && owners.others_have_all()) {
      wanted = stored;
    } else if (stored.is_object()) {
      keep_fields(wanted, stored, owners);
    } else if (field == "tolerations" && owners.others_have_all()) {
      keep_added_items(wanted, stored);
    } else if (stored.is_array()) {
      keep_items(wanted, stored, owners);
    }
  }

 private:
  void keep_fields(Json& wanted, const Json& stored, const Owners& owners) const {
    for (const auto& [key, value] : json::fields(stored)) {
      Json child = json::member(wanted, key);
      if (child.is_null() && wanted.contains(key)) continue;
      keep(key, child, value, owners.at("f:" + key));
      if (!child.is_null()) wanted[key] = std::move(child);
    }
  }

  /// For a list whose items managedFields records one by one, under keys such as k:{"name":"proxy"}.
  void keep_items(Json& wanted, const Json& stored, const Owners& owners) const {
    for (const auto& [key, fields] : json::fields(owners.others)) {
      const Json identity = key.starts_with("k:") ? json::parse_or_null(std::string_view(key).substr(2)) : Json();
      if (json::fields(identity).empty()) continue;
      // A port's key also has its protocol, which sorts after the number and which a file may leave out.
      const auto is_it = [&](const Json& item) {
        return json::member(item, identity.begin().key()) == identity.front();
      };
      const auto live = std::find_if(stored.begin(), stored.end(), is_it);
      if (live == stored.end()) continue;
      if (const auto own = std::find_if(wanted.begin(), wanted.end(), is_it); own != wanted.end()) {
        keep("", *own, *live, owners.at(key));
      } else if (owners.at(key).only_others()) {
        insert_in_stored_order(wanted, stored, live);
      }
    }
  }

  /// Inserts the item before the first of the later stored items that `wanted` also has, so that the order is kept.
  static void insert_in_stored_order(Json& wanted, const Json& stored, const Json::const_iterator& item) {
    if (wanted.is_null()) wanted = Json::array();
    const auto is_namesake = [](const Json& one, const Json& other) {
      return one.contains("name") ? json::member(one, "name") == json::member(other, "name")
                                  : model::spelt_like(one, other) == other;
    };
    wanted.insert(std::find_first_of(wanted.begin(), wanted.end(), std::next(item), stored.end(), is_namesake), *item);
  }

  bool is_queued_;
};

}  // namespace

bool applies_files(std::string_view manager) {
  return text::is_one_of(manager, {product_name, "kubectl", "kubectl-client-side-apply", "kubectl-create"});
}

Json with_others_fields(Json file_spec, const api::Object& stored) {
  const auto size_of = [](const api::SpecOwner& owner) { return owner.fields.text().size(); };
  const auto largest = std::ranges::max_element(stored.spec_owners, {}, size_of);
  // Our own writes are of single fields, and say nothing of who made the resource.
  const bool is_made_by_kubectl = std::ranges::any_of(stored.spec_owners, [](const api::SpecOwner& owner) {
    return applies_files(owner.manager) && owner.manager != product_name;
  });
  Json authors;
  Json others;
  bool is_queued = model::kueue::manages(stored.meta);
  for (const api::SpecOwner& owner : stored.spec_owners) {
    // An operator comes to own the fields that it rewrites, so it counts as an author. So does an unknown tool that
    // owns the most fields, since it probably created the resource.
    const bool is_operator = std::ranges::any_of(stored.meta.writers, [&](const api::Writer& writer) {
      return writer.manager == owner.manager && writer.wrote_status;
    });
    const bool is_queue = text::contains(owner.manager, "kueue");
    const bool is_author = applies_files(owner.manager) || is_operator || is_deployer(owner.manager) ||
                           (&owner == &*largest && !is_made_by_kubectl);
    (is_author && !is_queue ? authors : others).merge_patch(owner.fields.unpack());
    is_queued = is_queued || is_queue;
  }
  Keeper(is_queued).keep("spec", file_spec, json::member(stored.body, "spec"), {authors, others});
  return file_spec;
}

}  // namespace sparkops::judge
