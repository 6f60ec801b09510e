#include "sparkops/watch/resource_watcher.hpp"

#include <algorithm>

#include "sparkops/api/names.hpp"
#include "sparkops/cluster/members.hpp"
#include "sparkops/judge/overlay.hpp"

namespace sparkops::watch {

ResourceWatcher::ResourceWatcher(const cluster::Session& session, const judge::Resource& resource,
                                 std::optional<model::OperatorMode> mode)
    : session_(session), resource_(judge::as_stored(resource)), mode_(mode), informer_(session.client) {
  const api::Ref ref = resource.ref();
  informer_.follow({.type = ref.type, .ns = ref.ns, .fields = "metadata.name=" + ref.name});
  follow_members();
}

void ResourceWatcher::follow_members() {
  const api::Object& resource = resource_.snapshot.wanted;
  const model::Members members = resource_.kind->members_of(resource);
  std::vector<std::string> selectors;
  if (const std::string& label = resource_.kind->info().name_label; !label.empty())
    selectors.push_back(label + "=" + resource.meta.name);
  std::ranges::transform(members.pod_selectors, std::back_inserter(selectors), api::label_selector);
  informer_.follow_pods(resource.meta.ns, selectors);

  // Children are not watched, which would take more rights. They are read again when the parent changes, or after 3 s.
  constexpr std::chrono::seconds shelf_life(3);
  Runtime& runtime = session_.runtime();
  if (members.children.empty() ||
      (children_of_ == resource.meta.resource_version && runtime.since(children_read_) < shelf_life))
    return;
  cluster::read_children(session_.client, {&resource_, 1});
  children_of_ = resource.meta.resource_version;
  children_read_ = runtime.now();
}

judge::Resource ResourceWatcher::current() {
  std::vector<api::Object> resources = informer_.objects(resource_.ref().type);
  if (resources.empty() || resources.front().meta.uid != resource_.snapshot.wanted.meta.uid)
    throw cluster::deleted_meanwhile(resource_.ref());
  model::Snapshot& snapshot = resource_.snapshot;
  if (resources.front().meta.generation != snapshot.wanted.meta.generation) snapshot.rejection.clear();
  judge::set_stored(snapshot, std::move(resources.front()));
  follow_members();
  snapshot.set_pods(informer_.pods());
  resource_.kind->drop_strangers(snapshot.wanted, snapshot.pods);
  snapshot.now = session_.client.server_time();
  snapshot.mode = mode_.value_or(cluster::operator_evidence(snapshot).value_or(model::OperatorMode::Absent));
  return resource_;
}

void ResourceWatcher::refresh_related_objects() {
  cluster::observe_related_objects(session_, resource_);
}

judge::Resource await_operator(const cluster::Session& session, judge::Resource resource,
                               std::optional<model::OperatorMode> mode) {
  constexpr std::chrono::seconds time_to_notice(4);
  const auto age = session.client.server_time() - resource.snapshot.wanted.meta.created;
  if (mode || !resource.snapshot.stored || age >= time_to_notice || cluster::operator_evidence(resource.snapshot))
    return resource;
  const auto patience = std::chrono::duration_cast<Duration>(time_to_notice - std::max(age, decltype(age)()));
  ResourceWatcher watcher(session, resource, mode);
  for (const Time start = session.runtime().now();
       session.runtime().since(start) < patience && !cluster::operator_evidence(watcher.current().snapshot);)
    watcher.wait(patience - session.runtime().since(start));
  return cluster::observe_again(session, resource, mode);
}

}  // namespace sparkops::watch
