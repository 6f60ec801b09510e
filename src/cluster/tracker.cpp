#include "sparkops/cluster/tracker.hpp"

#include <algorithm>

#include "cluster/members.hpp"
#include "sparkops/api/names.hpp"
#include "sparkops/judge/overlay.hpp"

namespace sparkops::cluster {

Tracker::Tracker(const Session& session, const judge::Subject& subject, std::optional<model::OperatorMode> mode)
    : session_(session), subject_(judge::as_stored(subject)), mode_(mode), mirror_(session.client) {
  const api::Ref ref = subject.ref();
  mirror_.follow({.type = ref.type, .ns = ref.ns, .fields = "metadata.name=" + ref.name});
  follow_members();
}

void Tracker::follow_members() {
  const api::Object& resource = subject_.snapshot.resource;
  const model::Members members = subject_.kind->members_of(resource);
  std::vector<std::string> selectors;
  if (const std::string& label = subject_.kind->info().name_label; !label.empty())
    selectors.push_back(label + "=" + resource.meta.name);
  std::ranges::transform(members.pod_selectors, std::back_inserter(selectors), api::label_selector);
  mirror_.follow_pods(resource.meta.ns, selectors);

  // Children are not watched, which would take more rights. Their parent's status changes with most that matters.
  constexpr std::chrono::seconds shelf_life(3);
  Runtime& runtime = session_.runtime();
  if (members.children.empty() ||
      (children_of_ == resource.meta.resource_version && runtime.since(children_read_) < shelf_life))
    return;
  read_children(session_.client, {&subject_, 1});
  children_of_ = resource.meta.resource_version;
  children_read_ = runtime.now();
}

judge::Subject Tracker::current() {
  std::vector<api::Object> resources = mirror_.objects(subject_.ref().type);
  if (resources.empty() || resources.front().meta.uid != subject_.snapshot.resource.meta.uid)
    throw deleted_meanwhile(subject_.ref());
  model::Snapshot& snapshot = subject_.snapshot;
  if (resources.front().meta.generation != snapshot.resource.meta.generation) snapshot.rejection.clear();
  judge::set_stored(snapshot, std::move(resources.front()));
  follow_members();
  snapshot.set_pods(mirror_.pods());
  subject_.kind->drop_strangers(snapshot.resource, snapshot.pods);
  snapshot.now = session_.client.server_time();
  snapshot.mode = mode_.value_or(operator_evidence(snapshot).value_or(model::OperatorMode::Absent));
  return subject_;
}

void Tracker::refresh_related_objects() {
  observe_related_objects(session_, subject_);
}

}  // namespace sparkops::cluster
