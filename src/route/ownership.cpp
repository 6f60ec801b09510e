#include "route/ownership.hpp"

#include <algorithm>

#include "sparkops/api/names.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/base/version.hpp"

namespace sparkops::route {
namespace {

std::vector<std::string> sources_of(const api::Object& object) {
  return text::split(object.meta.annotation(api::keys::sources), ',');
}

std::vector<std::string> sources_of(const Request& request, const ResolvedConfig& resolved) {
  const std::string& field = request.endpoint.declared_at;
  const bool is_stored = request.snapshot.stored && !json::at(request.snapshot.stored->body, field).is_null();
  std::vector<std::string> sources;
  if (resolved.recorded) sources.emplace_back("annotation");
  if (resolved.declared) sources.push_back(is_stored ? field : "file");
  if (resolved.uses_defaults) sources.emplace_back("defaults");
  return sources;
}

}  // namespace

void mark_as_ours(const Request& request, const ResolvedConfig& resolved, const std::string& profile, Json& object) {
  Json& metadata = object["metadata"];
  metadata["labels"][api::keys::managed_by] = product_name;
  metadata["labels"][api::keys::endpoint] = name_of(request.endpoint.name);
  metadata["annotations"][api::keys::sources] = text::join(sources_of(request, resolved), ",");
  if (!profile.empty()) metadata["annotations"][api::keys::controller] = profile;
  const api::Object& owner = request.snapshot.exposer();
  api::set_owner(object, owner.type, owner.meta);
}

std::optional<model::Refusal> unread_source(const Request& request) {
  for (const api::Object* object : request.existing) {
    for (const std::string& source : sources_of(*object)) {
      if (source == "defaults" && !request.snapshot.related->defaults.complete)
        return model::Refusal{"the defaults cannot be read"};
      if (std::ranges::count(request.snapshot.unread_fields, source) > 0)
        return model::Refusal{"the CRD no longer has " + source + " (`kubectl sparkops setup crds` adds it)"};
    }
  }
  return std::nullopt;
}

std::vector<std::string> source_fields(const model::Snapshot& snapshot) {
  std::vector<std::string> fields;
  for (const api::Object* object : our_objects(snapshot)) {
    for (std::string& source : sources_of(*object)) {
      if (source.starts_with("spec.")) fields.push_back(std::move(source));
    }
  }
  return fields;
}

}  // namespace sparkops::route
