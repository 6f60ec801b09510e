#include "rollout/retire/hold.hpp"

#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/bookkeeping/apply.hpp"

namespace sparkops::rollout {

Pending HeldOwner::record(const std::optional<model::Hold>& hold) {
  if (run_.current().hold() == hold) return done;
  bookkeeping::patch_metadata(run_.client(), run_.ref(), run_.owner().meta.uid,
                              {{"annotations", {{api::keys::held, hold ? Json(hold->encode()) : Json()}}}});
  run_.has_written = true;
  run_.cache.relist();
  return Wait{.interval = Duration(100)};
}

void HeldOwner::set_held(const std::string& owner, bool is_held) {
  if (const auto known = is_held_.find(owner); known != is_held_.end() && known->second == is_held) return;
  is_held_.erase(owner);  // The write may take place, and throw all the same.
  const api::Ref ref{run_.cache.resource().kind->info().held.front(), run_.ref().ns, owner};
  // Anyone who may edit the resource can write the record, so it is trusted only for what the resource owns.
  if (const auto live = run_.client().get(ref); live && live->meta.owned_by(run_.owner().meta.uid)) {
    Json patch = run_.current().workload->holding()->patch_for(*live, is_held);
    patch["metadata"]["uid"] = live->meta.uid;
    run_.single_attempt_client().patch(ref, kube::PatchFormat::Merge, patch);
    run_.report(is_held ? "Held" : "Released",
                fmt::format(fmt::runtime(is_held ? "keeping {} from {} while it has work" : "gave {} back to {}"),
                            ref.brief(), run_.operator_name()));
  }
  is_held_[owner] = is_held;
}

}  // namespace sparkops::rollout
