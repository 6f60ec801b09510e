#include "rollout/run/pods.hpp"

#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/bookkeeping/apply.hpp"
#include "sparkops/cluster/evidence.hpp"
#include "sparkops/inspect/pod_proxy.hpp"

namespace sparkops::rollout {

kube::Reading<api::Pod> dry_run(Run& run, Json pod) {
  // Admission may insist on an owner, and the pod's real one may not exist yet.
  const api::Object& resource = run.snapshot().wanted;
  if (json::list(pod, "metadata.ownerReferences").empty()) api::set_owner(pod, resource.type, resource.meta);
  auto admitted = kube::if_possible([&] { return cluster::admit(run.client(), pod); });
  if (admitted.unread && admitted.unread->is_transient()) throw Error(*admitted.unread);
  return admitted;
}

bool answers(Run& run, const api::Pod& server) {
  inspect::PodProxy access(run.client());
  return run.current().workload->serves(access, server);
}

bool annotate(Run& run, const api::Pod& pod, const StringMap& annotations) {
  try {
    bookkeeping::patch_metadata(run.client(), pod.ref(), pod.meta.uid, {{"annotations", annotations}});
    return true;
  } catch (const Error& error) {
    // The API server calls a patch for another uid invalid. So does a policy, and a restart must not lose its mark.
    const bool may_be_namesake = error.fault() == Fault::Rejected && !annotations.contains(api::keys::restart);
    if (error.fault() != Fault::NotFound && error.fault() != Fault::Conflict && !may_be_namesake) throw;
    return false;
  }
}

std::string why_only_one(Run& run, const Json& pod, bool has_fixed_ports) {
  if (has_fixed_ports && json::boolean(pod, "spec.hostNetwork").value_or(false))
    return "it would share the node's ports with the live pod";
  for (const Json& volume : json::list(pod, "spec.volumes")) {
    const api::Ref ref{api::types::claim, run.ref().ns, json::text(volume, "persistentVolumeClaim.claimName")};
    if (ref.name.empty()) continue;
    const auto claim = kube::if_allowed([&] { return run.client().get(ref); }).value;
    if (!claim || !text::contains(text::join(json::strings(claim->body, "spec.accessModes")), "Many"))
      return fmt::format("the claim \"{}\" is not known to take a second writer", ref.name);
  }
  return {};
}

api::Object PodCreator::create(const Json& pod) {
  constexpr std::chrono::seconds time_for_quota(15);  // To notice that the old pod is gone.
  try {
    api::Object created = run_.client().create(api::types::pod, pod);
    over_quota_since_.reset();
    return created;
  } catch (const Error& error) {
    if (error.fault() == Fault::Conflict) return find_namesake(api::ref_of(api::types::pod, pod));
    if (error.fault() != Fault::OverQuota) throw;
    if (!over_quota_since_) over_quota_since_ = run_.now();
    if (run_.since(*over_quota_since_) >= time_for_quota) throw;
    throw Error(Fault::Unavailable, error.object(), error.cause());
  }
}

// Our last attempt did arrive, or an operator was faster.
api::Object PodCreator::find_namesake(const api::Ref& pod) {
  run_.lock.require_held();  // A lost Lease is a conflict too.
  std::optional<api::Object> live = run_.client().get(pod);
  if (!live || live->meta.deleting)
    throw Error(Fault::Unavailable, pod.str(), "the last pod of that name is not gone yet");
  if (live->meta.label(run_.cache.resource().kind->info().name_label) != run_.ref().name)
    throw Error(Fault::Conflict, pod.str(), "exists, and does not belong to " + run_.ref().brief(),
                "Rename or delete it; it is never taken over.");
  return std::move(*live);
}

std::vector<api::Pod> PodWatch::pods() {
  if (informer_ && informer_->take_news()) last_event_ = run_.now();
  try {
    if (!informer_ || run_.since(last_event_) >= longest_watch_silence) {
      last_event_ = run_.now();
      informer_.emplace(run_.client()).follow({api::types::pod, run_.ref().ns, selector_});
    }
    return informer_->pods();
  } catch (const Error&) {
    informer_.reset();
    throw;
  }
}

}  // namespace sparkops::rollout
