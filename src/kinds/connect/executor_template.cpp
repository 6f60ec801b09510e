#include "kinds/connect/executor_template.hpp"

#include <algorithm>

#include "kinds/connect/render.hpp"
#include "sparkops/base/error.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/drift/meaning.hpp"
#include "sparkops/drift/timeline.hpp"
#include "sparkops/manifest/yaml.hpp"

namespace sparkops::connect {
namespace {

using model::Cause;

std::int64_t version_of(const api::Metadata& object) {
  return text::to_integer(object.resource_version).value_or(0);
}

bool was_rewritten_since(const api::Metadata& map, const api::Metadata& server, const api::Object* service) {
  if (map.spec_written() != server.created) return map.spec_written() > server.created;
  // Timestamps have whole seconds, so resourceVersions break a tie. The operator makes the ConfigMap, the pod and then
  // the Service. The Service's version is the better mark, since status updates move the pod's.
  const bool came_together = service != nullptr && service->meta.created == server.created;
  return version_of(map) >
         (came_together ? std::min(version_of(service->meta), version_of(server)) : version_of(server));
}

model::Difference rewritten_template(const model::Snapshot& snapshot, const api::Metadata& server) {
  const drift::Timeline timeline(snapshot);
  const model::Change change{"executor template", "as it was when the server started", "changed since"};
  const std::int64_t edits = timeline.writes_since(server);
  if (edits == 1)
    return model::difference(Cause::Edit, change, "the operator rewrote its ConfigMap after the server started");
  model::Difference doubt =
      model::difference(Cause::Untraceable, change,
                        edits == 0 ? "its ConfigMap was rewritten, as an upgraded operator also does"
                                   : "its ConfigMap was rewritten, and a later edit may have changed it back");
  doubt.settled_by = "a running executor, or `kubectl sparkops rollout restart`";
  return doubt;
}

}  // namespace

std::vector<model::Change> template_changes(const Spec& spec, const api::Object& config_map) {
  Json stored;
  try {
    stored = manifest::parse_value(json::text(json::member(json::at(config_map.body, "data"), template_file)),
                                   template_file);
  } catch (const Error&) {
    return {{"executor template", "not valid YAML", "the spec's"}};
  }
  return model::changes_between(drift::meaning_of(stored), drift::meaning_of(spec.executor.pod_template),
                                "executor template");
}

void check_executor_template(const Spec& spec, const model::Snapshot& snapshot, model::Member& server,
                             model::PodSet& executors) {
  const api::Object* map = snapshot.related->find(api::types::config_map, spec.config_map_name());
  if (map == nullptr) return;
  std::vector<model::Change> changes = template_changes(spec, *map);
  for (model::Change& change : changes)
    server.differences.push_back(model::difference(Cause::Edit, std::move(change), "from the server's ConfigMap"));
  executors.told_by_server = !was_rewritten_since(map->meta, server.pod->meta,
                                                  snapshot.related->find(api::types::service, spec.service_name()));
  const bool has_executor = std::ranges::any_of(executors.members, [&](const model::Member& executor) {
    return executor.pod->active() && executor.pod->meta.owned_by(server.pod->meta.uid);
  });
  if (changes.empty() && !executors.told_by_server && !has_executor)
    server.differences.push_back(rewritten_template(snapshot, server.pod->meta));
}

}  // namespace sparkops::connect
