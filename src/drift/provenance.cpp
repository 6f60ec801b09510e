#include "drift/provenance.hpp"

#include <mutex>

#include "sparkops/base/text.hpp"

namespace sparkops::drift {
namespace {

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

}  // namespace

std::shared_ptr<const Provenance> Provenance::of(const api::Pod& pod) {
  constexpr std::size_t most_remembered = 32;
  static std::mutex mutex;
  static std::map<std::string, std::shared_ptr<const Provenance>> remembered;
  // The field sets also tell which writer is the creator.
  std::string key(pod.spec_fields.text());
  key += std::to_string(std::ranges::count_if(pod.meta.writers, &api::Writer::wrote_spec));
  const std::scoped_lock lock(mutex);
  if (const auto known = remembered.find(key); known != remembered.end()) return known->second;
  if (remembered.size() == most_remembered) remembered.clear();
  return remembered[std::move(key)] = std::make_shared<const Provenance>(pod);
}

Provenance::Provenance(const api::Pod& pod) {
  const Json sets = pod.spec_fields.unpack();
  const api::Writer* creator = pod.creator();
  std::size_t index = 0;
  for (const api::Writer& writer : pod.meta.writers) {
    if (writer.wrote_spec && index < sets.size()) add_field_set(sets[index++], &writer == creator ? creator_ : later_);
  }
}

Provenance::Place::Cursor Provenance::Place::Cursor::at(const std::string& key) const {
  if (is_whole && fields->empty()) return {fields, true, fields->is_object()};
  // An item whose name comes twice is recorded once, and as a whole.
  if (key.ends_with(" again]")) {
    const Json& first = json::member(*fields, key.substr(0, key.find(" again")) + "]");
    return {&first, true, first.is_object()};
  }
  // Any other empty entry is a struct that Go clients always send, such as `resources`.
  const bool whole = key.starts_with('[') || key.ends_with("Ref") ||
                     text::is_one_of(key, {"nodeSelector", "requiredDuringSchedulingIgnoredDuringExecution"});
  return {&json::member(*fields, key), whole};
}

Provenance::Place Provenance::Place::at(const std::string& key) const {
  return {creator_.at(key), later_.at(key)};
}

}  // namespace sparkops::drift
