// What the operator would make of a spec, which a trial cannot show: trial pods are built by us.
#include "rollout/checks/checks.hpp"
#include "sparkops/base/format.hpp"

namespace sparkops::rollout {

Finding check_objection(const Inspection& inspection) {
  const judge::Reconciliation& reconciliation = inspection.reconciliation;
  const auto& objection = reconciliation.assessment.objection;
  const bool matters = reconciliation.plan.restarts() > 0 || !reconciliation.snapshot().pending_spec.is_null();
  return matters && objection ? Finding::failed(reconciliation.plan.resource, objection->cause, objection->hint)
                              : Finding();
}

Finding check_operators_verdict(const Inspection& inspection) {
  const judge::Resource& stored = *inspection.reconciliation.resource;
  const model::KindInfo& info = stored.kind->info();
  const api::Metadata& resource = stored.snapshot.wanted.meta;
  Finding finding;
  if (stored.snapshot.mode == model::OperatorMode::Absent || info.rejection_reason.empty()) return finding;
  const std::string about_this_version =
      fmt::format("involvedObject.uid={},involvedObject.resourceVersion={}", resource.uid, resource.resource_version);
  for (const api::Object& event :
       list_for_check(inspection.session.client,
                      {.type = api::types::event, .ns = resource.ns, .fields = about_this_version}, finding)) {
    const std::string message = json::text(event.body, "message");
    if (!json::text(event.body, "reason").starts_with(info.rejection_reason)) continue;
    return Finding::failed(
        stored.ref(),
        fmt::format("a deleted pod would not come back, because {} says: {}", info.operator_name, message),
        "Correct the spec.");
  }
  return finding;
}

}  // namespace sparkops::rollout
