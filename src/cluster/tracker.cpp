#include "sparkops/cluster/tracker.hpp"

#include "sparkops/judge/overlay.hpp"

namespace sparkops::cluster {

Tracker::Tracker(const Session& session, const judge::Subject& subject, std::optional<model::OperatorMode> mode)
    : session_(session), subject_(judge::as_stored(subject)), mode_(mode), mirror_(session.client) {
  const api::Ref ref = subject.ref();
  mirror_.follow({.type = ref.type, .ns = ref.ns, .fields = "metadata.name=" + ref.name});
  mirror_.follow({.type = api::types::pod, .ns = ref.ns, .labels = subject.kind->info().name_label + "=" + ref.name});
}

judge::Subject Tracker::current() {
  std::vector<api::Object> resources = mirror_.objects(subject_.ref().type);
  if (resources.empty() || resources.front().meta.uid != subject_.snapshot.resource.meta.uid)
    throw Error(Fault::NotFound, subject_.ref().str(), "it was deleted");
  model::Snapshot& snapshot = subject_.snapshot;
  judge::set_stored(snapshot, std::move(resources.front()));
  snapshot.set_pods(mirror_.pods());
  snapshot.now = session_.client.server_time();
  snapshot.mode = mode_.value_or(operator_evidence(snapshot).value_or(model::OperatorMode::Absent));
  return subject_;
}

void Tracker::refresh_related_objects() {
  observe_related_objects(session_, subject_);
}

}  // namespace sparkops::cluster
