#include "manifest/builder.hpp"

#include "manifest/limits.hpp"
#include "sparkops/base/error.hpp"
#include "sparkops/base/format.hpp"

namespace sparkops::manifest {

void Builder::fail(const std::string& cause, const std::string& hint) const {
  throw Error(Fault::Input, fmt::format("{}:{}", source_, line_), cause, hint);
}

bool Builder::expects_key() const {
  return !levels_.empty() && levels_.back().value.is_object() && !levels_.back().key;
}

std::string Builder::next_path() const {
  if (levels_.empty()) return {};
  const Level& level = levels_.back();
  if (level.path.empty() && levels_.size() > 1) return {};
  std::string path =
      level.key ? json::child_path(level.path, *level.key) : fmt::format("{}[{}]", level.path, level.value.size());
  return path.size() <= limits::located_path ? path : std::string();
}

void Builder::note_line() {
  constexpr std::size_t most_located_values = 200'000;
  if (++values_ > limits::values)
    fail(fmt::format("has more than the limit of {} values", limits::values), "Split it into smaller files.");
  // A field is on the line of its key.
  if (!levels_.empty() && levels_.back().key) return;
  if (values_ < most_located_values) current_.lines.emplace(next_path(), line_);
}

void Builder::open(Json container, std::size_t anchor) {
  if (expects_key())
    fail("a key must be a single value", "If this is a template, render it first, or quote the braces.");
  if (levels_.size() >= limits::depth) fail(fmt::format("is nested deeper than the limit of {} levels", limits::depth));
  note_line();
  std::string path = next_path();
  levels_.push_back({.value = std::move(container), .anchor = anchor, .path = std::move(path)});
}

void Builder::close() {
  Level level = std::move(levels_.back());
  levels_.pop_back();
  place(std::move(level.value), level.anchor);
}

void Builder::add(Json value, std::size_t anchor) {
  if (!expects_key()) {
    note_line();
    return place(std::move(value), anchor);
  }
  if (value.is_structured() || value.is_null()) fail("a key must be a string, a number or a boolean");
  Level& level = levels_.back();
  if (anchor != 0) anchors_[anchor] = value;
  const std::string key = json::display(value);
  level.key = key;
  if (const std::string path = next_path(); !path.empty() && current_.lines.size() < limits::aliased_values) {
    current_.lines[path] = line_;
  }
}

void Builder::add_merge_key() {
  const bool is_key = expects_key();
  add("<<");
  if (is_key) levels_.back().merging = true;
}

void Builder::add_alias(std::size_t anchor) {
  const auto found = anchors_.find(anchor);
  if (found == anchors_.end()) fail("an alias refers to the value that contains it");
  charge_alias(found->second, levels_.size());
  add(found->second);
}

void Builder::charge_alias(const Json& value, std::size_t depth) {
  if (value.is_string()) aliased_bytes_ += value.get_ref<const std::string&>().size();
  for (const auto& [key, child] : json::fields(value)) aliased_bytes_ += key.size();
  if (++aliased_values_ > limits::aliased_values || aliased_bytes_ > limits::aliased_bytes || depth > limits::depth) {
    fail(fmt::format("aliases expand past the limit of {} values, {} MiB or {} levels", limits::aliased_values,
                     limits::aliased_bytes >> 20U, limits::depth));
  }
  if (!value.is_structured()) return;
  for (const Json& child : value) charge_alias(child, depth + 1);
}

void Builder::place(Json value, std::size_t anchor) {
  if (anchor != 0) {
    charge_alias(value, levels_.size());  // Storing an anchor copies the value, which counts too.
    anchors_[anchor] = value;
  }
  if (levels_.empty()) {
    current_.value = std::move(value);
    return;
  }
  Level& level = levels_.back();
  if (level.value.is_array()) {
    level.value.push_back(std::move(value));
  } else if (level.merging) {
    merge(level.value, value);
  } else {
    level.value[*level.key] = std::move(value);
  }
  level.key.reset();
  level.merging = false;
}

// As in kubectl, a merge overrides the keys before it, and the first of a list wins.
void Builder::merge(Json& into, const Json& from) const {
  const Json::array_t sources = from.is_array() ? json::list(from) : Json::array_t(1, from);
  for (std::size_t index = sources.size(); index-- > 0;) {
    if (!sources[index].is_object()) fail("<< takes a map, or a list of maps");
    into.update(sources[index]);
  }
}

void Builder::end_document() {
  if (++documents_seen_ > limits::documents) {
    fail(fmt::format("has more than the limit of {} documents", limits::documents), "Split it into smaller files.");
  }
  current_.source = source_;
  if (!current_.value.is_null()) documents_.push_back(std::move(current_));
  current_ = {};
  anchors_.clear();
}

}  // namespace sparkops::manifest
