// What the operator would make of a spec, which a trial cannot show: trial pods are built by us.
#include "rollout/preflight.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/engine/apply.hpp"

namespace sparkops::rollout {

void check_objection(const engine::Reconciliation& pass) {
  const bool matters = pass.plan.restarts() > 0 || !pass.snapshot().pending_spec.is_null();
  if (matters && pass.assessment.objection) engine::throw_first(pass.plan.resource, {*pass.assessment.objection});
}

void check_operators_verdict(const Run& run, const engine::Subject& stored) {
  const model::KindInfo& info = stored.kind->info();
  const api::Metadata& resource = stored.snapshot.resource.meta;
  if (stored.snapshot.mode == model::OperatorMode::Absent || info.rejection_words.empty()) return;
  const std::string about_this_version =
      fmt::format("involvedObject.uid={},involvedObject.resourceVersion={}", resource.uid, resource.resource_version);
  for (const api::Object& event :
       list_for_check(run, {.type = api::types::event, .ns = resource.ns, .fields = about_this_version})) {
    const std::string message = json::text(event.body, "message");
    if (!text::contains(message, info.rejection_words)) continue;
    throw Error(Fault::Refused, stored.ref().str(),
                fmt::format("a deleted pod would not come back, because {} says: {}", info.operator_name, message),
                "Correct the spec.");
  }
}

}  // namespace sparkops::rollout
