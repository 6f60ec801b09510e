#include "sparkops/judge/overlay.hpp"

#include <algorithm>

#include "judge/ownership.hpp"
#include "sparkops/api/names.hpp"
#include "sparkops/base/quantity.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/base/version.hpp"
#include "sparkops/judge/suspension.hpp"
#include "sparkops/model/builders.hpp"
#include "sparkops/model/spelling.hpp"
#include "sparkops/route/config.hpp"

namespace sparkops::judge {
namespace {

constexpr int set_aside_format = 1;

Json set_aside_fields(const api::Metadata& meta) {
  const Json stored = json::parse_or_null(meta.annotation(api::keys::set_aside));
  return json::integer(stored, "version") == set_aside_format ? Json(json::fields(stored, "fields")) : Json::object();
}

void record_set_aside(api::Object& resource, const Json& fields) {
  set_annotation(resource, api::keys::set_aside,
                 fields.empty() ? Json() : Json(json::dump({{"version", set_aside_format}, {"fields", fields}})));
}

void put_back(const Json& fields, Json& spec) {
  for (const auto& [path, value] : json::fields(fields)) json::place(spec, path) = value;
}

/// A file replaces the annotations that came from a file. Those of controllers, and of `kubectl annotate`, stay.
bool came_from_a_file(const api::Metadata& meta, const std::string& key) {
  const bool is_authors = !model::is_tracking_key(key) || route::is_authors_annotation(key);
  return is_authors && std::ranges::any_of(meta.writers, [&](const api::Writer& writer) {
           return applies_files(writer.manager) &&
                  std::ranges::find(writer.annotations, key) != writer.annotations.end();
         });
}

void take_annotations(const api::Metadata& file, api::Object& resource) {
  for (const auto& [key, value] : StringMap(resource.meta.annotations)) {
    if (!file.annotations.contains(key) && came_from_a_file(resource.meta, key)) set_annotation(resource, key, nullptr);
  }
  for (const auto& [key, value] : file.annotations) set_annotation(resource, key, value);
}

/// The file's resource. A file made by `kubectl get` may have spec fields in our annotation, which are put back.
api::Object file_object(const Resource& resource) {
  api::Object object = api::decode_object(resource.kind->info().type, resource.file->value);
  put_back(set_aside_fields(object.meta), object.body["spec"]);
  return object;
}

Json entries_patch(const StringMap& stored, const StringMap& wanted) {
  Json patch;
  for (const auto& [key, value] : stored) {
    if (!wanted.contains(key)) patch[key] = nullptr;
  }
  for (const auto& [key, value] : wanted) {
    if (!stored.contains(key) || stored.at(key) != value) patch[key] = value;
  }
  return patch;
}

/// Sets the pending spec, in the stored spelling wherever the meaning is the same, so that no controller sees a false
/// edit.
void set_pending(model::Snapshot& snapshot, const Json& spec) {
  if (!snapshot.stored) {
    snapshot.pending_spec = spec;
    return;
  }
  const Json& stored = json::member(snapshot.stored->body, "spec");
  snapshot.pending_spec = model::spelt_like(spec, stored);
  if (snapshot.pending_spec == stored) snapshot.pending_spec = nullptr;
}

void set_spec(Resource& resource, const model::Import& import, const CrdSchema& schema) {
  model::Snapshot& snapshot = resource.snapshot;
  Json fields = Json::object();
  Json pending = import.spec;
  for (const std::string& path : import.set_aside) {
    if (const Json& value = json::at(import.spec, path); !value.is_null()) fields[path] = value;
    json::erase(pending, path);
  }
  record_set_aside(snapshot.wanted, fields);
  set_pending(snapshot, pending);
  if (!snapshot.pending_spec.is_null()) set_pending(snapshot, schema.defaulted(std::move(pending)));
  put_back(fields, snapshot.wanted.body["spec"] = snapshot.operators_spec());
}

}  // namespace

void set_annotation(api::Object& object, const std::string& key, const Json& value) {
  if (value.is_null()) {
    object.meta.annotations.erase(key);
  } else {
    object.meta.annotations[key] = json::text(value);
  }
}

Json metadata_patch(const api::Metadata& stored, const api::Metadata& wanted) {
  Json patch;
  if (Json labels = entries_patch(stored.labels, wanted.labels); !labels.is_null()) patch["labels"] = std::move(labels);
  if (Json annotations = entries_patch(stored.annotations, wanted.annotations); !annotations.is_null())
    patch["annotations"] = std::move(annotations);
  return patch;
}

void set_stored(model::Snapshot& snapshot, api::Object stored) {
  model::hide_brake(stored);
  snapshot.wanted = stored;
  put_back(set_aside_fields(stored.meta), snapshot.wanted.body["spec"]);
  snapshot.stored = std::move(stored);
  snapshot.pending_spec = nullptr;
}

Resource as_stored(Resource resource) {
  set_stored(resource.snapshot, resource.snapshot.stored.value());
  resource.file.reset();
  resource.left_to_others.clear();
  return resource;
}

void import_spec(Resource& resource, const Json& spec, const CrdSchema& schema) {
  const Json stored = resource.snapshot.stored ? json::member(resource.snapshot.stored->body, "spec") : Json();
  model::Import import =
      resource.kind->import_spec(spec, stored, [&](const std::string& path) { return schema.keeps(path); });
  // Only `resume` wakes what `suspend` has stopped, whatever a file or a revision says.
  if (const auto& field = resource.kind->info().suspend_field;
      field && is_suspended(resource) && suspension_of(resource))
    import.spec = field->set_in(std::move(import.spec));
  set_spec(resource, import, schema);
}

void edit_spec(Resource& resource, Json spec) {
  model::Snapshot& snapshot = resource.snapshot;
  const Json aside = set_aside_fields(snapshot.wanted.meta);
  const Json operators = snapshot.operators_spec();
  Json pending = spec;
  // What the operator sees at those paths stays as it is.
  for (const auto& [path, value] : json::fields(aside)) {
    json::erase(pending, path);
    if (const Json& seen = json::at(operators, path); !seen.is_null()) put_back({{path, seen}}, pending);
  }
  snapshot.wanted.body["spec"] = std::move(spec);
  set_pending(snapshot, pending);
}

void lay_file_over(Resource& resource, const CrdSchema& schema) {
  const api::Object file = file_object(resource);
  api::Object& wanted = resource.snapshot.wanted;
  take_annotations(file.meta, wanted);
  for (const auto& [key, value] : file.meta.labels) wanted.meta.labels[key] = value;
  const Json& given = json::member(file.body, "spec");
  import_spec(resource, given, schema);
  const Json kept = resource.snapshot.stored ? with_others_fields(given, *resource.snapshot.stored) : given;
  if (kept == given) return;
  const Json alone = resource.snapshot.spec();
  import_spec(resource, kept, schema);
  resource.left_to_others = model::fields_of(model::edits_between(alone, resource.snapshot.spec(), "spec"));
}

void lay_file_routes_over(Resource& resource) {
  const api::Object file = file_object(resource);
  model::Snapshot& snapshot = resource.snapshot;
  const Json stored_spec = json::member(snapshot.stored.value().body, "spec");
  Json fields = Json::object();
  bool differs = false;
  for (const std::string& path : resource.kind->info().ingress_fields) {
    const Json& value = json::at(file.body, "spec." + path);
    if (!value.is_null()) fields[path] = value;
    differs = differs || (!value.is_null() && value != json::at(stored_spec, path));
  }
  set_stored(snapshot, *snapshot.stored);
  take_annotations(file.meta, snapshot.wanted);
  record_set_aside(snapshot.wanted, differs ? fields : Json::object());
  put_back(fields, snapshot.wanted.body["spec"] = stored_spec);
}

}  // namespace sparkops::judge
