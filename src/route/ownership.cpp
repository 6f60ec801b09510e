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
  const std::string& field = request.endpoint.route.declared_at;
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

Doubt doubt_about_sources(const Request& request) {
  const auto was_made_from = [&](const std::string& source) {
    return std::ranges::any_of(request.existing, [&](const api::Object* object) {
      return std::ranges::count(sources_of(*object), source) > 0;
    });
  };
  Doubt doubt;
  for (const std::string& field : request.snapshot.unread_fields) {
    if (was_made_from(field))
      doubt = {"the CRD no longer has " + field + " (`kubectl sparkops setup crds` adds it)", true};
  }
  const std::string prefix = std::string(name_of(request.endpoint.name)) + ".";
  const model::Defaults& defaults = request.snapshot.related->defaults;
  const bool uses_defaults = was_made_from("defaults");
  for (const model::Defaults::Layer* layer : {&defaults.local, &defaults.cluster}) {
    const bool is_unread = !layer->unread.empty() && (uses_defaults || !layer->is_forbidden);
    if (is_unread) doubt.cause = "the defaults cannot be read: " + layer->unread;
    for (const auto& [key, fault] : layer->faults) {
      if (key.starts_with(prefix)) doubt.cause = fault;
    }
    doubt.may_ask = doubt.may_ask || (uses_defaults && (is_unread || layer->faults.contains(prefix + "enabled")));
    doubt.may_consent = layer == &defaults.cluster && (is_unread || layer->faults.contains(prefix + "auth"));
  }
  return doubt;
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
