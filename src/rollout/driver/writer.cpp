#include "rollout/driver/writer.hpp"

#include "rollout/kept_applications.hpp"
#include "rollout/store.hpp"
#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/bookkeeping/apply.hpp"
#include "sparkops/cluster/pod_proxy.hpp"
#include "sparkops/expose/checks.hpp"
#include "sparkops/expose/token.hpp"

namespace sparkops::rollout {

void Writer::write(const act::Record& record) const {
  bookkeeping::record_event(session_, observer_.resource(), record.reason, record.message, record.severity);
}

void Writer::write(const act::EnsureToken& ensure) const {
  expose::ensure_token(session_, observer_.resource(), ensure.login);
}

void Writer::write(const act::RotateToken& rotate) const {
  expose::rotate_token(session_, observer_.resource(), rotate.login, rotate.server);
}

void Writer::write(const act::StartTrial& start) const {
  try {
    session_.client.create(api::types::job, start.job);
  } catch (const Error& error) {
    if (error.fault() != Fault::Conflict) throw;  // Our last attempt did arrive.
  }
}

void Writer::write(const act::ExtendTrial& extend) const {
  session_.client.patch(extend.job, kube::PatchFormat::Merge,
                        {{"spec", {{"activeDeadlineSeconds", extend.deadline.count()}}}});
}

void Writer::write(const act::EndTrials& /*end*/) const {
  const api::Ref resource = observer_.resource().ref();
  const std::string labels = fmt::format("{}={}", api::keys::trial, bookkeeping::bookkeeping_name(resource));
  for (const api::Object& job :
       session_.client.list({api::types::job, resource.ns, labels}).value_or(std::vector<api::Object>()))
    session_.client.remove(job.ref(), {.uid = job.meta.uid});
}

void Writer::write(const act::Annotate& annotate) const {
  bookkeeping::patch_metadata(session_.client, annotate.pod, annotate.uid, {{"annotations", annotate.annotations}});
}

void Writer::write(const act::SaveHistory& save) const {
  write_history(session_.client, observer_.resource(), save.history);
}

void Writer::write(const act::StoreSpec& /*store*/) const {
  observer_.note_stored(store_resource(session_.client, observer_.view()->intent.resource, false));
}

void Writer::write(const act::WriteStatus& write) const {
  const Json patch = Json::array({{{"op", "replace"}, {"path", "/metadata/resourceVersion"}, {"value", write.version}},
                                  {{"op", "add"}, {"path", "/status"}, {"value", write.status}}});
  effect_.written = session_.client.patch(observer_.resource().ref(), kube::PatchFormat::Operations, patch,
                                          {.subresource = "status"});
}

void Writer::write(const act::TakeStep& take) const {
  expose::take_step(session_, observer_.resource(), take.step);
}

void Writer::write(const act::Evict& evict) const {
  const kube::DeleteOptions options{evict.uid, evict.grace, evict.way == act::Evict::Way::DryRun};
  if (evict.way == act::Evict::Way::Deletion) {
    session_.client.remove(evict.pod, options);
  } else if (const kube::Eviction eviction = session_.client.evict(evict.pod, options); !eviction.accepted) {
    throw Error(Fault::Unavailable, evict.pod.str(), "a disruption budget holds it: " + eviction.blocked_by);
  }
}

void Writer::write(const act::CreatePod& create) const {
  try {
    effect_.written = session_.client.create(api::types::pod, create.pod);
    return;
  } catch (const Error& error) {
    if (error.fault() != Fault::Conflict) throw;
  }
  // Our last attempt did arrive, or an operator was faster.
  const api::Ref pod = api::ref_of(api::types::pod, create.pod);
  const judge::Resource& resource = observer_.view()->intent.resource;
  effect_.written = session_.client.get(pod);
  if (!effect_.written || effect_.written->meta.deleting)
    throw Error(Fault::Unavailable, pod.str(), "its namesake is still on its way out");
  if (effect_.written->meta.label(resource.kind->info().name_label) != resource.ref().name)
    throw Error(Fault::Conflict, pod.str(), "exists, and does not belong to " + resource.ref().brief(),
                "Rename or delete it; it is never taken over.");
}

void Writer::write(const act::SetShortcut& set) const {
  Json service = set.shortcut.service;
  if (set.shortcut.is_open) service["metadata"]["annotations"].update(set.shortcut.annotations);
  session_.client.apply(api::types::service, service, {.force = true});
}

void Writer::write(const act::Reassign& reassign) const {
  bookkeeping::patch_metadata(session_.client, reassign.pod, reassign.uid, reassign.metadata);
}

void Writer::write(const act::RemoveStandIn& removal) const {
  std::string uid = removal.uid;
  if (uid.empty()) {
    const auto pod = session_.client.get(removal.pod);
    if (!pod || !pod->meta.owned_by(observer_.resource().meta.uid) || pod->meta.annotations.contains(api::keys::serves))
      return;
    uid = pod->meta.uid;
  }
  session_.client.remove(removal.pod, {uid, removal.grace});
}

void Writer::write(const act::CloseIntake& closing) const {
  cluster::PodProxy access(session_.client);
  workload().worker_drain()->close_intake(access, closing.server, closing.node);
}

void Writer::write(const act::Move& moving) const {
  cluster::PodProxy access(session_.client);
  workload().worker_drain()->move(access, moving.server, moving.move);
}

void Writer::write(const act::RecordLosses& record) const {
  const api::Object& resource = observer_.resource();
  const auto annotate = [&] {
    bookkeeping::patch_metadata(session_.client, resource.ref(), resource.meta.uid,
                                {{"annotations", {{api::keys::lost_applications, record.losses.encode()}}}});
  };
  // The annotation never names a config that the Secret lacks.
  const bool adds = !record.present.by_name.empty();
  if (!adds) annotate();
  keep_applications(session_.client, resource, record.losses, record.present);
  if (adds) annotate();
}

void Writer::write(const act::Deploy& deploy) const {
  const model::Applications kept = read_kept_applications(session_.client, observer_.resource());
  model::Applications wanted = deploy.present;
  if (wanted.settings.is_null()) wanted.settings = kept.settings;
  for (const std::string& name : deploy.names) {
    // One read that lacks a Secret of seconds ago may be stale, so the run asks again.
    if (!kept.by_name.contains(name))
      throw Error(Fault::Unavailable, "",
                  "the Secret with the config of " + judge::name_applications({name}) + " is gone",
                  "Deploy it with `serve deploy`.");
    wanted.by_name[name] = kept.by_name.at(name);
  }
  cluster::PodProxy access(session_.client);
  workload().application_host()->deploy(access, deploy.server, wanted);
}

}  // namespace sparkops::rollout
