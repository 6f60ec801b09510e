#include "rollout/reconcile/expectations.hpp"

#include "sparkops/bookkeeping/apply.hpp"

namespace sparkops::rollout {

void Expectations::patch(const api::Pod& pod, const Json& metadata) {
  try {
    bookkeeping::patch_metadata(run_.client(), pod.ref(), pod.meta.uid, metadata);
    run_.has_written = true;
  } catch (const Error& error) {
    if (error.fault() != Fault::NotFound) throw;  // Then it is the pod's absence that we expect to see.
  }
  expect(pod.meta.uid, pod.meta.resource_version);
}

Pending Expectations::await() {
  constexpr std::chrono::seconds usual_lag(2);
  constexpr std::chrono::seconds longest_lag(5);  // A list that is this much later than a write has the last word.
  const Time listed = run_.cache.view().listed;
  std::erase_if(unseen_, [&](const auto& entry) {
    const auto& [uid, write] = entry;
    const api::Metadata& resource = run_.snapshot().wanted.meta;
    const api::Pod* pod = run_.snapshot().find_pod(uid);
    const std::string version =
        resource.uid == uid ? resource.resource_version : (pod != nullptr ? pod->meta.resource_version : "");
    return version != write.version_before || listed >= write.written + longest_lag;
  });
  if (unseen_.empty()) return done;
  if (run_.since(std::max(unseen_.begin()->second.written, listed)) < usual_lag) return Wait();
  run_.cache.relist();
  return look_again();
}

}  // namespace sparkops::rollout
