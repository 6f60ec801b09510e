#include "sparkops/engine/stamp.hpp"

#include <algorithm>

#include "sparkops/api/names.hpp"
#include "sparkops/base/crypto.hpp"

namespace sparkops::engine {
namespace {

constexpr int stamp_format = 1;

std::string short_digest(const Json& value) {
  return crypto::sha256_hex(json::is_blank(value) ? "" : json::dump(value)).substr(0, 16);
}

}  // namespace

Stamp Stamp::of(const model::PodTemplate& pods) {
  Stamp stamp;
  for (const auto& [name, value] : json::fields(pods.inputs)) stamp.inputs[name] = short_digest(value);
  return stamp;
}

std::optional<Stamp> Stamp::on(const api::Pod& pod) {
  const std::string& text = pod.meta.annotation(api::keys::stamp);
  if (text.empty()) return std::nullopt;
  const Json stored = json::parse_or_null(text);
  if (json::integer(stored, "version") != stamp_format || json::fields(stored, "inputs").empty()) return std::nullopt;
  return Stamp{json::string_map(stored, "inputs"), json::text(stored, "images")};
}

std::string Stamp::encode() const {
  Json stored = {{"version", stamp_format}, {"inputs", inputs}};
  if (!images.empty()) stored["images"] = images;
  return json::dump(stored);
}

std::vector<std::string> Stamp::inputs_changed_in(const Stamp& wanted) const {
  std::vector<std::string> names;
  for (const auto& [name, digest] : wanted.inputs) {
    if (inputs.contains(name) && inputs.at(name) != digest) names.push_back(name);
  }
  return names;
}

std::vector<model::Change> image_changes(const std::vector<model::Change>& changes) {
  std::vector<model::Change> found;
  std::ranges::copy_if(changes, std::back_inserter(found), [](const model::Change& change) {
    return change.field.ends_with("].image") && !change.field.starts_with("executor");
  });
  return found;
}

std::string live_images_digest(const std::vector<model::Change>& changes) {
  std::set<std::string> images;
  for (const model::Change& change : image_changes(changes)) images.insert(change.before.value_or(""));
  return images.empty() ? "" : short_digest(images);
}

std::string fingerprint_of(const model::Desired& desired) {
  Json inputs;
  for (const model::PodTemplate& pods : desired.pods) inputs[pods.set] = Stamp::of(pods).inputs;
  return short_digest(inputs);
}

}  // namespace sparkops::engine
