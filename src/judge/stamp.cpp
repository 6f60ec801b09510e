#include "sparkops/judge/stamp.hpp"

#include <algorithm>

#include "sparkops/api/names.hpp"
#include "sparkops/base/crypto.hpp"
#include "sparkops/model/image.hpp"

namespace sparkops::judge {
namespace {

constexpr int stamp_format = 1;
constexpr std::string_view effective = "effective ";

std::string short_digest(const Json& value) {
  return crypto::sha256_hex(json::is_blank(value) ? "" : json::dump(value)).substr(0, 16);
}

const std::string& effective_digest(const Stamp& stamp, const std::string& name) {
  const auto narrower = stamp.inputs.find(std::string(effective) + name);
  return narrower != stamp.inputs.end() ? narrower->second : stamp.inputs.at(name);
}

}  // namespace

Stamp Stamp::of(const model::PodTemplate& pods) {
  Stamp stamp;
  for (const auto& [name, value] : json::fields(pods.inputs)) stamp.inputs[name] = short_digest(value);
  std::erase_if(stamp.inputs, [all = stamp.inputs](const auto& input) {
    return input.first.starts_with(effective) && input.second == all.at(input.first.substr(effective.size()));
  });
  return stamp;
}

Stamp Stamp::of(const model::PodTemplate& pods, const model::Member& made) {
  const Json live = made.pod->spec.unpack();
  std::set<std::string> replaced;
  for (const char* list : {"containers", "initContainers"}) {
    for (const Json& container : json::list(json::member(pods.pod, "spec"), list)) {
      const std::string image =
          json::text(json::named(json::member(live, list), json::text(container, "name")), "image");
      if (!image.empty() && model::match_image(json::text(container, "image"), image) > model::ImageMatch::Mirrored)
        replaced.insert(image);
    }
  }
  Stamp stamp = of(pods);
  if (!replaced.empty()) stamp.images = short_digest(replaced);
  for (const model::Difference& difference : made.differences) {
    if (difference.cause == model::Cause::OperatorDefault) stamp.added.push_back(difference.change.field);
  }
  return stamp;
}

std::optional<Stamp> Stamp::on(const api::Pod& pod) {
  const std::string& text = pod.meta.annotation(api::keys::stamp);
  if (text.empty()) return std::nullopt;
  const Json stored = json::parse_or_null(text);
  if (json::integer(stored, "version") != stamp_format || json::fields(stored, "inputs").empty()) return std::nullopt;
  return Stamp{json::string_map(stored, "inputs"), json::text(stored, "images"), json::strings(stored, "added")};
}

std::string Stamp::encode() const {
  Json stored = {{"version", stamp_format}, {"inputs", inputs}};
  if (!images.empty()) stored["images"] = images;
  if (!added.empty()) stored["added"] = added;
  return json::dump(stored);
}

std::vector<std::string> Stamp::inputs_changed_in(const Stamp& wanted) const {
  std::vector<std::string> names;
  for (const auto& [name, digest] : wanted.inputs) {
    if (name.starts_with(effective) || !inputs.contains(name) || inputs.at(name) == digest) continue;
    if (effective_digest(*this, name) != effective_digest(wanted, name)) names.push_back(name);
  }
  return names;
}

std::string fingerprint_of(const model::Desired& desired) {
  Json inputs;
  for (const model::PodTemplate& pods : desired.pods) {
    StringMap digests = Stamp::of(pods).inputs;
    // Stored histories have fingerprints without the "effective" inputs, and those must still match.
    std::erase_if(digests, [](const auto& input) { return input.first.starts_with(effective); });
    inputs[pods.set] = digests;
  }
  return short_digest(inputs);
}

}  // namespace sparkops::judge
