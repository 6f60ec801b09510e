#include <algorithm>

#include "rollout/preflight.hpp"
#include "sparkops/base/format.hpp"

namespace sparkops::rollout {
namespace {

/// Each object, with the keys that are asked of it.
using References = std::map<api::Ref, std::set<std::string>>;

void add_references(const Json& pod, References& references) {
  const std::string ns = json::text(pod, "metadata.namespace");
  const auto add = [&](const api::Type& type, const Json& source, const char* name_field = "name") {
    const std::string name = json::text(source, name_field);
    if (name.empty() || json::boolean(source, "optional").value_or(false)) return;
    std::set<std::string>& keys = references[{type, ns, name}];
    if (source.contains("key")) keys.insert(json::text(source, "key"));
    for (const Json& item : json::list(source, "items")) keys.insert(json::text(item, "key"));
  };
  const Json& spec = json::member(pod, "spec");
  add(api::types::service_account, spec, "serviceAccountName");
  for (const Json& volume : json::list(spec, "volumes")) {
    add(api::types::secret, json::at(volume, "secret"), "secretName");
    add(api::types::config_map, json::at(volume, "configMap"));
    add(api::types::claim, json::at(volume, "persistentVolumeClaim"), "claimName");
    for (const Json& source : json::list(volume, "projected.sources")) {
      add(api::types::secret, json::at(source, "secret"));
      add(api::types::config_map, json::at(source, "configMap"));
    }
  }
  for (const char* list : {"initContainers", "containers"}) {
    for (const Json& container : json::list(spec, list)) {
      for (const Json& variable : json::list(container, "env")) {
        add(api::types::secret, json::at(variable, "valueFrom.secretKeyRef"));
        add(api::types::config_map, json::at(variable, "valueFrom.configMapKeyRef"));
      }
      for (const Json& source : json::list(container, "envFrom")) {
        add(api::types::secret, json::at(source, "secretRef"));
        add(api::types::config_map, json::at(source, "configMapRef"));
      }
    }
  }
}

void check_reference(const Run& run, const api::Ref& resource, const api::Ref& ref, const std::set<std::string>& keys) {
  std::optional<api::Object> object;
  try {
    object = run.session.client.get(ref);
  } catch (const Error& error) {
    if (error.fault() != Fault::Forbidden) throw;
    return run.session.console.note(
        fmt::format("cannot get {}, so {} is not checked", ref.type.resource(), ref.brief()));
  }
  if (!object)
    throw Error(Fault::Refused, resource.str(), fmt::format("the new pods need {}, which does not exist", ref.brief()),
                "Create it, or correct the spec.");
  for (const std::string& key : keys) {
    if (json::at(object->body, "data").contains(key) || json::at(object->body, "binaryData").contains(key)) continue;
    throw Error(Fault::Refused, resource.str(),
                fmt::format("the new pods need the key \"{}\" of {}, which does not have it", key, ref.brief()),
                "Add it, or correct the spec.");
  }
}

}  // namespace

void check_references(const Run& run, const engine::Reconciliation& pass) {
  const std::set<std::string> changing = changing_sets(pass);
  References references;
  for (const model::PodTemplate& pods : pass.desired.pods) {
    if (changing.contains(pods.set)) add_references(pods.pod, references);
  }
  // These come with the rollout.
  for (const model::Manifest& object : pass.desired.objects) references.erase(api::ref_of(object.type, object.body));
  for (const model::Endpoint& endpoint : pass.endpoints) {
    if (endpoint.next_login.generated)
      references.erase({api::types::secret, pass.plan.resource.ns, endpoint.next_login.secret});
  }
  for (const auto& [ref, keys] : references) check_reference(run, pass.plan.resource, ref, keys);
}

}  // namespace sparkops::rollout
