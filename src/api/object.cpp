#include "sparkops/api/object.hpp"

#include <algorithm>

#include "api/metadata.hpp"
#include "sparkops/base/json_skim.hpp"

namespace sparkops::api {
namespace {

const std::string& entry_or_empty(const StringMap& entries, const std::string& key) {
  static const std::string empty;
  const auto found = entries.find(key);
  return found == entries.end() ? empty : found->second;
}

}  // namespace

const std::string& Metadata::label(const std::string& key) const {
  return entry_or_empty(labels, key);
}
const std::string& Metadata::annotation(const std::string& key) const {
  return entry_or_empty(annotations, key);
}

const Writer* Metadata::writer(std::string_view manager) const {
  const auto found = std::ranges::find(writers, manager, &Writer::manager);
  return found == writers.end() ? nullptr : &*found;
}

bool Metadata::owned_by(std::string_view owner_uid) const {
  return std::ranges::any_of(owners, [&](const Owner& owner) { return owner.uid == owner_uid; });
}

bool Metadata::matches(const StringMap& selector) const {
  return std::ranges::includes(labels, selector);
}

Time Metadata::spec_written() const {
  Time latest;
  for (const Writer& writer : writers) {
    if (writer.wrote_spec) latest = std::max(latest, writer.time);
  }
  return latest;
}

Object parse_object(const Type& type, std::string_view text) {
  Object object{.type = type, .body = {{"apiVersion", type.api_version()}, {"kind", type.kind}}};
  json::skim_object(text, [&](std::string_view key, std::string_view value) {
    if (key == "metadata" && value.starts_with('{')) {
      DecodedMetadata decoded = decode_metadata(value);
      object.meta = std::move(decoded.meta);
      for (const Writer& writer : object.meta.writers) {
        if (const std::size_t index = object.spec_owners.size();
            writer.wrote_spec && index < decoded.spec_fields.size())
          object.spec_owners.push_back(
              {writer.manager, PackedJson(std::make_shared<const std::string>(decoded.spec_fields[index]))});
      }
      object.body["metadata"] = std::move(decoded.body);
    } else {
      object.body[std::string(key)] = json::parse_or_null(value);
    }
  });
  return object;
}

Object decode_object(const Type& type, const Json& body) {
  return parse_object(type, json::dump(body));
}

Json new_manifest(const Ref& ref) {
  Json manifest = {{"apiVersion", ref.type.api_version()}, {"kind", ref.type.kind}, {"metadata", Json::object()}};
  if (!ref.name.empty()) manifest["metadata"]["name"] = ref.name;
  if (!ref.ns.empty()) manifest["metadata"]["namespace"] = ref.ns;
  return manifest;
}

Ref ref_of(const Type& type, const Json& manifest) {
  return {type, json::text(manifest, "metadata.namespace"), json::text(manifest, "metadata.name")};
}

void set_owner(Json& manifest, const Type& owner_type, const Metadata& owner) {
  if (owner.uid.empty()) return;
  manifest["metadata"]["ownerReferences"] = Json::array({{{"apiVersion", owner_type.api_version()},
                                                          {"kind", owner_type.kind},
                                                          {"name", owner.name},
                                                          {"uid", owner.uid},
                                                          {"controller", true}}});
}

}  // namespace sparkops::api
