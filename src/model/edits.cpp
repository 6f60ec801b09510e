#include <algorithm>

#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/model/builders.hpp"
#include "sparkops/model/spelling.hpp"

namespace sparkops::model {

std::vector<Change> edits_between(const Json& before, const Json& after, const std::string& path) {
  return changes_between(before, spelt_like(after, before), path);
}

std::vector<Change> pending_edits(const Snapshot& snapshot) {
  if (!snapshot.stored || snapshot.pending_spec.is_null()) return {};
  return edits_between(json::member(snapshot.stored->body, "spec"), snapshot.pending_spec, "spec");
}

bool is_within(std::string_view field, std::string_view path) {
  return field.starts_with(path) &&
         (field.size() == path.size() || field[path.size()] == '.' || field[path.size()] == '[');
}

std::string fields_of(const std::vector<Change>& changes) {
  constexpr std::size_t most_named = 3;
  std::vector<std::string> fields;
  for (const Change& change : changes) {
    if (fields.size() < most_named) fields.push_back(change.field);
  }
  return text::join(fields) +
         (changes.size() > most_named ? fmt::format(" and {} more", changes.size() - most_named) : "");
}

}  // namespace sparkops::model
