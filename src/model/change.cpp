#include <algorithm>
#include <set>

#include "sparkops/base/format.hpp"
#include "sparkops/model/plan.hpp"

namespace sparkops::model {
namespace {

std::optional<std::string> masked_value(std::string_view field, const Json& value) {
  return value.is_null() ? std::nullopt : std::optional(json::display(mask::field(field, value)));
}

bool is_named_list(const Json& value, const char* key) {
  std::set<std::string> names;
  return (value.is_array() || value.is_null()) && std::ranges::all_of(json::list(value), [&](const Json& item) {
           const std::string name = json::text(item, key);
           return !name.empty() && names.insert(name).second;
         });
}

Json keyed_by(const Json& list, const char* key) {
  Json keyed = Json::object();
  for (const Json& item : json::list(list)) keyed[json::text(item, key)] = item;
  return keyed;
}

void collect_changes(const Json& before, const Json& after, const std::string& path, std::vector<Change>& changes);

void collect_fields(const Json& before, const Json& after, const std::string& path, bool bracketed,
                    std::vector<Change>& changes) {
  std::set<std::string> keys;
  for (const Json* side : {&before, &after}) {
    for (const auto& [key, value] : json::fields(*side)) keys.insert(key);
  }
  for (const std::string& key : keys) {
    const Json& old_value = json::member(before, key);
    const Json& new_value = json::member(after, key);
    const std::string child = bracketed              ? fmt::format("{}[{}]", path, key)
                              : key.starts_with('[') ? path + key
                                                     : json::child_path(path, key);
    // A whole item that came or went reads better as one line.
    if ((bracketed || key.starts_with('[')) && (old_value.is_null() || new_value.is_null())) {
      changes.push_back(change(child, old_value, new_value));
    } else {
      collect_changes(old_value, new_value, child, changes);
    }
  }
}

void collect_changes(const Json& before, const Json& after, const std::string& path, std::vector<Change>& changes) {
  if (before == after) return;
  if ((before.is_object() || before.is_null()) && (after.is_object() || after.is_null()))
    return collect_fields(before, after, path, false, changes);
  for (const char* key : {"name", "groupName"}) {
    if (!is_named_list(before, key) || !is_named_list(after, key)) continue;
    const std::size_t known = changes.size();
    collect_fields(keyed_by(before, key), keyed_by(after, key), path, true, changes);
    if (changes.size() == known) changes.push_back({path, "one order", "another order"});
    return;
  }
  if (before.is_array() && after.is_array() && before.size() == after.size() && before.front().is_object()) {
    for (std::size_t index = 0; index < before.size(); ++index) {
      collect_changes(before[index], after[index], fmt::format("{}[{}]", path, index), changes);
    }
    return;
  }
  changes.push_back(change(path, before, after));
}

}  // namespace

Change change(std::string field, const Json& before, const Json& after) {
  Change made{.before = masked_value(field, before),
              .after = masked_value(field, after),
              .has_values = true,
              .parts = mask::changed_parts(field, before, after)};
  if (before != after) mask::tell_apart(made.before, made.after);
  made.field = std::move(field);
  return made;
}

std::vector<Change> Change::as_shown() const {
  if (parts.empty()) return {*this};
  std::vector<Change> shown;
  shown.reserve(parts.size());
  for (const mask::Part& part : parts) shown.push_back({field + part.place, part.before, part.after});
  shown.back().evidence = evidence;
  shown.back().effect = effect;
  return shown;
}

std::vector<Change> Change::in_public() const {
  std::vector<Change> shown = as_shown();
  for (Change& one : shown) {
    for (std::optional<std::string>* value : {&one.before, &one.after}) {
      if (has_values && *value) *value = mask::in_public(one.field, **value, !parts.empty());
    }
  }
  return shown;
}

std::vector<Change> changes_between(const Json& before, const Json& after, const std::string& path) {
  std::vector<Change> changes;
  if (before == after) return changes;
  const auto tidy = [](const Json& value) {
    Json tidied = json::without_blanks(value);
    return json::is_blank(tidied) ? Json() : tidied;
  };
  collect_changes(tidy(before), tidy(after), path, changes);
  return changes;
}

}  // namespace sparkops::model
