#pragma once

#include "sparkops/judge/overlay.hpp"
#include "sparkops/judge/state.hpp"
#include "support/checks.hpp"
#include "support/objects.hpp"

namespace sparkops::testing {

/// The resource of that kind in examples/FILE.yaml, with that status, as YAML.
inline judge::Resource with_status(const model::Kind& kind, const std::string& file, const std::string& status) {
  judge::Resource resource =
      resource_of(kind, load_objects("examples/" + file + ".yaml"), model::OperatorMode::Present);
  resource.snapshot.wanted.body["status"] = yaml(status);
  resource.snapshot.wanted.meta.generation = 1;
  resource.snapshot.stored = resource.snapshot.wanted;
  return resource;
}

/// It runs, and is Ready.
inline api::Pod& add_running_pod(judge::Resource& resource, const std::string& name, const StringMap& labels,
                                 const Json& spec = Json::object()) {
  return resource.snapshot.pods.emplace_back(
      api::Pod{.meta = {.name = name, .ns = resource.ref().ns, .uid = name, .labels = labels},
               .spec = PackedJson::pack(spec),
               .phase = api::PodPhase::Running,
               .ready = true,
               .ip = "10.0.0.1"});
}

inline void add_child(judge::Resource& resource, const api::Type& type, const std::string& name, Json body) {
  const api::Ref ref{type, resource.ref().ns, name};
  body.update(api::new_manifest(ref));
  body["metadata"]["generation"] = 1;
  resource.snapshot.children[ref] = api::decode_object(type, body);
}

/// With a merge patch, given as YAML, laid over the spec as `-f` would.
inline judge::Resource with_edit(judge::Resource resource, const std::string& patch) {
  Json spec = resource.snapshot.spec();
  spec.merge_patch(yaml(patch));
  judge::import_spec(resource, spec, judge::CrdSchema());
  return resource;
}

/// What the controller does about each edited field, a line for each.
inline std::string effects_in(const model::Plan& plan) {
  std::string lines;
  for (const model::Step& step : plan.steps) {
    for (const model::Change& change : step.changes) lines += change.effect + "\n";
  }
  return lines;
}

inline std::string state_of(const judge::Resource& resource) {
  const judge::Standing standing = judge::standing_of(judge::reconcile(resource));
  return std::string(name_of(standing.state)) + ": " + standing.reason;
}

inline std::string refusals_of(const judge::Resource& resource, const judge::PlanOptions& options = {}) {
  const judge::Reconciliation reconciliation = judge::reconcile(resource, options);
  std::string causes;
  for (const model::Refusal& refusal : reconciliation.plan.refusals) causes += refusal.cause;
  return causes;
}

}  // namespace sparkops::testing
