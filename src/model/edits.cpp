#include <algorithm>

#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/model/builders.hpp"

namespace sparkops::model {
namespace {

bool is_respelling(const Change& change) {
  const auto amount = Quantity::parse(change.before.value_or(""));
  return amount && amount == Quantity::parse(change.after.value_or("")) &&
         text::contains_any(change.field, {".limits", ".requests", ".sizeLimit"});
}

/// Go leaves these out when they are zero. Most other fields of a pod are pointers, for which zero is a value.
bool is_dropped_zero(const Change& change) {
  const std::string name = change.field.substr(change.field.rfind('.') + 1);
  const auto is_zero = [&](const std::optional<std::string>& value) {
    return !value || *value == (name == "value" ? "" : "false") || (name != "value" && *value == "0");
  };
  return is_zero(change.before) && is_zero(change.after) &&
         text::is_one_of(name, {"hostIPC", "hostNetwork", "hostPID", "hostPort", "initialDelaySeconds", "readOnly",
                                "stdin", "stdinOnce", "tty", "value"});
}

}  // namespace

std::vector<Change> edits_between(const Json& before, const Json& after, const std::string& path) {
  std::vector<Change> changes = changes_between(before, after, path);
  std::erase_if(changes, [](const Change& change) { return is_respelling(change) || is_dropped_zero(change); });
  return changes;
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
