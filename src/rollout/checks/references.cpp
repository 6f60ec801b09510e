#include <algorithm>

#include "rollout/checks/checks.hpp"
#include "rollout/plan/departures.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/kube/optional_read.hpp"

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

void require_keys(const Run& run, const api::Ref& ref, const std::optional<api::Object>& object,
                  const std::set<std::string>& keys) {
  if (!object)
    throw run.error(Fault::Refused, fmt::format("the new pods need {}, which does not exist", ref.brief()),
                    "Create it, or correct the spec.");
  for (const std::string& key : keys) {
    if (json::at(object->body, "data").contains(key) || json::at(object->body, "binaryData").contains(key)) continue;
    throw run.error(Fault::Refused,
                    fmt::format("the new pods need the key \"{}\" of {}, which does not have it", key, ref.brief()),
                    "Add it, or correct the spec.");
  }
}

void check_references(Run& run) {
  if (has_preflight(run)) require_references(run, changing_sets(run.current()));
}

}  // namespace

void require_references(Run& run, const std::set<std::string>& sets) {
  const judge::Reconciliation& reconciliation = run.current();
  References references;
  for (const model::PodTemplate& pods : reconciliation.desired.pods) {
    if (sets.contains(pods.set)) add_references(pods.pod, references);
  }
  // These come with the rollout.
  for (const model::Manifest& object : reconciliation.desired.objects)
    references.erase(api::ref_of(object.type, object.body));
  for (const model::Endpoint& endpoint : reconciliation.endpoints) {
    if (endpoint.logins.next.generated)
      references.erase({api::types::secret, reconciliation.plan.resource.ns, endpoint.logins.next.secret});
  }
  for (const auto& [ref, keys] : references) {
    const auto object = kube::if_allowed([&, &wanted = ref] { return run.client().get(wanted); });
    if (object.unread)
      run.reporter.note(fmt::format("cannot get {}, so {} is not checked", ref.type.resource(), ref.brief()));
    if (!object.unread) require_keys(run, ref, object.value, keys);
  }
}

const Check references_check{"what the new pods name", "--preflight=none", check_references};

}  // namespace sparkops::rollout
