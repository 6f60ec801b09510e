#include "rollout/suspend/field.hpp"

#include "rollout/checks/checks.hpp"
#include "rollout/plan/store_resource.hpp"

namespace sparkops::rollout {

void decline(const Run& run, const model::Refusal& why) {
  if (run.current().resource->named) throw run.error(Fault::Refused, why.cause, why.hint);
  throw Declined(Outcome::Skipped, why.hint.empty() ? why.cause : why.cause + ". " + why.hint);
}

std::vector<kube::Access> rights_to_become(const Run& run, const judge::Resource& next) {
  std::vector<kube::Access> rights = needed_rights(judge::reconcile(next, run.options.plan), run.options);
  rights.push_back({"patch", run.ref().type, run.ref().ns, "", run.ref().name});
  return rights;
}

void store_field(Run& run, const judge::Resource& next, const std::function<bool()>& is_still_right) {
  run.cache.read_intended();
  api::Object seen = run.snapshot().stored.value();
  // An operator writes the status at any time, and that is no edit.
  const std::optional<api::Metadata> live = run.client().get_metadata(run.ref());
  if (!live || std::tie(live->generation, live->labels, live->annotations) !=
                   std::tie(seen.meta.generation, seen.meta.labels, seen.meta.annotations))
    return;
  if (is_still_right && !is_still_right()) return;
  seen.meta.resource_version = live->resource_version;
  try {
    run.cache.note_stored(store_suspension(run.single_attempt_client(), seen, next.snapshot.stored.value(), false));
  } catch (const Error& error) {
    if (error.fault() != Fault::Conflict) throw;
  }
}

void forget_suspension(Run& run) {
  const Json patch = {
      {"metadata", {{"uid", run.owner().meta.uid}, {"annotations", {{api::keys::suspended, nullptr}}}}}};
  run.client().patch(run.ref(), kube::PatchFormat::Merge, patch, {.manager = judge::suspend_manager});
}

}  // namespace sparkops::rollout
