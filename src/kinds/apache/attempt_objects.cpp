#include "kinds/apache/attempt_objects.hpp"

#include <algorithm>

#include "sparkops/base/text.hpp"
#include "sparkops/base/version.hpp"
#include "sparkops/drift/copies.hpp"

namespace sparkops::apache {
namespace {

using model::Cause;

/// Spark names its own objects after the attempt.
bool is_sparks_own(std::string_view name) {
  return std::ranges::any_of(std::array{"-conf-map", "-hadoop-config", "-krb5-file", "-driver-svc", "-ui-svc"},
                             [&](const char* suffix) { return name.ends_with(suffix); });
}

bool is_listed(const Spec& spec, const model::Manifest& object) {
  const std::string name = json::text(object.body, "metadata.name");
  if (object.type == api::types::config_map) return !json::named(spec.config_maps, name).is_null();
  return object.type != api::types::service || std::ranges::any_of(spec.routes, [&](const ListedRoute& route) {
           return json::text(route.service_metadata, "name") == name;
         });
}

/// The driver's objects that came from lists which no longer have them.
std::vector<const api::Object*> unlisted_objects(const model::Snapshot& snapshot, const model::Desired& desired,
                                                 const api::Pod& driver) {
  std::vector<const api::Object*> found;
  for (const api::Type& type : {api::types::config_map, api::types::service, api::types::ingress,
                                api::types::http_route, api::types::grpc_route}) {
    for (const auto& [name, live] : snapshot.related->all(type)) {
      if (!live.meta.owned_by(driver.meta.uid) || live.meta.label("spark-role") != "driver" || is_sparks_own(name))
        continue;
      const api::Ref ref = live.ref();
      if (std::ranges::none_of(desired.objects, [&](const model::Manifest& wanted) {
            return api::ref_of(wanted.type, wanted.body) == ref;
          }))
        found.push_back(&live);
    }
  }
  return found;
}

/// How a live object differs, ignoring what it copies from the driver's labels, which change with each attempt.
std::vector<model::Change> listed_changes(const api::Object& live, Json wanted, const api::Pod& driver) {
  for (const auto& [key, value] : driver.meta.labels) wanted["metadata"]["labels"].erase(key);
  if (json::at(wanted, "spec.selector").contains(app_id_label)) json::erase(wanted, "spec.selector");
  // The operator drops these from an Ingress that has no rules of its own.
  if (live.type == api::types::ingress && live.meta.writer(product_name) == nullptr &&
      json::at(wanted, "spec.rules") == json::at(live.body, "spec.rules") &&
      json::text(json::list(wanted, "spec.rules").at(0), "host").empty() && json::list(live.body, "spec.tls").empty()) {
    for (const char* field : {"spec.tls", "spec.ingressClassName", "spec.defaultBackend"}) json::erase(wanted, field);
  }
  return drift::changes_to_copy(live, wanted);
}

}  // namespace

model::Differences compare_listed_objects(const Spec& spec, const model::Snapshot& snapshot,
                                          const model::Desired& desired, const api::Pod& driver) {
  const bool may_differ = snapshot.wanted.meta.generation != 1 || !snapshot.pending_spec.is_null();
  // The operator makes the routes just after the pod, so they all exist by the time that it runs.
  const bool routes_count =
      snapshot.mode == model::OperatorMode::Present && may_differ && driver.phase == api::PodPhase::Running;
  model::Differences found;
  const auto add = [&](const api::Ref& object, model::Change change) {
    const bool is_map = object.type == api::types::config_map;
    if (!is_map && !routes_count) return;
    const std::string name = is_map ? "configMapSpecs[" + object.name + "]" : object.brief();
    if (change.field.starts_with("data")) change.field.erase(0, 4);
    change.field =
        name + (change.field.empty() || text::starts_with_any(change.field, {".", "["}) ? "" : ".") + change.field;
    // A pod's stamp covers the ConfigMaps, but not the routes.
    found.push_back(model::difference(is_map ? Cause::Edit : Cause::OutsideSpec, std::move(change),
                                      "from the object that was made for this attempt"));
  };
  for (const model::Manifest& wanted : desired.objects) {
    if (!is_listed(spec, wanted) || snapshot.related->visibility(wanted.type) != model::Visibility::Listed) continue;
    const api::Ref ref = api::ref_of(wanted.type, wanted.body);
    const api::Object* live = snapshot.related->find(ref.type, ref.name);
    if (live == nullptr) add(ref, {"", std::nullopt, "listed in the spec"});
    // The operator does not touch an object that existed before the attempt.
    if (live == nullptr || !live->meta.owned_by(driver.meta.uid)) continue;
    for (model::Change& change : listed_changes(*live, wanted.body, driver)) add(ref, std::move(change));
  }
  for (const api::Object* live : unlisted_objects(snapshot, desired, driver))
    add(live->ref(), {"", "made with this attempt", std::nullopt});
  return found;
}

void add_attempt_objects(const Spec& spec, const model::Snapshot& snapshot, const model::Desired& desired,
                         const api::Pod& driver, model::Assessment& assessment) {
  for (const model::Manifest& wanted : desired.objects) {
    if (snapshot.related->visibility(wanted.type) == model::Visibility::Unread) continue;
    const api::Object* live = snapshot.related->find(wanted.type, json::text(wanted.body, "metadata.name"));
    std::vector<model::Change> changes;
    if (live == nullptr) {
      assessment.steps.push_back(
          model::create_step(wanted.type, wanted.body, model::Part::Support, "the driver needs it"));
    } else if (live->meta.label(name_label) != snapshot.wanted.meta.name) {
      assessment.clash = {live->ref().brief() + " exists, and does not belong to this application",
                          "Rename or delete it."};
    } else if (!live->meta.owned_by(driver.meta.uid)) {
      changes = {{"metadata.ownerReferences", "the last driver", driver.meta.name}};
    } else if (wanted.type != api::types::config_map && is_listed(spec, wanted) &&
               live->meta.writer(product_name) != nullptr) {
      changes = listed_changes(*live, wanted.body, driver);
    }
    if (!changes.empty())
      assessment.steps.push_back(model::update_step(*live, wanted.body, model::Part::Support, std::move(changes)));
  }
  for (const api::Object* live : unlisted_objects(snapshot, desired, driver)) {
    if (live->type != api::types::config_map && live->meta.writer(product_name) != nullptr)
      assessment.steps.push_back(model::delete_step(*live, model::Part::Support, "the spec no longer lists it"));
  }
}

}  // namespace sparkops::apache
