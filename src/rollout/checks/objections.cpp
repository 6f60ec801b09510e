// What the operator would make of a spec. A trial cannot show that, since we build its pods ourselves.
#include "rollout/checks/checks.hpp"
#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"

namespace sparkops::rollout {
namespace {

void check_objection(Run& run) {
  const auto& objection = run.current().assessment.objection;
  const bool matters = run.current().plan.restarts() > 0 || !run.snapshot().pending_spec.is_null();
  if (has_preflight(run) && matters && objection) throw run.error(Fault::Refused, objection->cause, objection->hint);
}

void check_operator_verdict(Run& run) {
  const model::KindInfo& kind = run.current().resource->kind->info();
  const api::Metadata& resource = run.snapshot().wanted.meta;
  // A spec that is not stored yet is asked about once it is.
  if (!has_preflight(run) || run.approval.plan.restarts() == 0 || stores_resource(run.current().plan) ||
      run.snapshot().mode == model::OperatorMode::Absent || kind.rejection_reason.empty())
    return;
  const std::string about_this_version =
      fmt::format("involvedObject.uid={},involvedObject.resourceVersion={}", resource.uid, resource.resource_version);
  for (const api::Object& event :
       list_for_check(run, {.type = api::types::event, .ns = resource.ns, .fields = about_this_version})) {
    if (json::text(event.body, "reason").starts_with(kind.rejection_reason))
      throw run.error(Fault::Refused,
                      fmt::format("a deleted pod would not come back, because {} says: {}", kind.operator_name,
                                  json::text(event.body, "message")),
                      "Correct the spec.");
  }
}

}  // namespace

const Check objection_check{"the operator's rules", "--preflight=none", check_objection};
const Check operator_verdict_check{"the operator's verdict", "--preflight=none", check_operator_verdict};

}  // namespace sparkops::rollout
