#include "rollout/checks/checks.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/cluster/rights.hpp"

namespace sparkops::rollout {
namespace {

/// Empty where two of each pod do no harm.
std::string why_only_one(kube::Client& client, const judge::Reconciliation& pass) {
  for (const model::PodTemplate& pods : pass.desired.pods) {
    if (pods.role == model::Role::Server && json::boolean(pods.pod, "spec.hostNetwork").value_or(false))
      return "it would share the node's ports with the live server";
    for (const Json& volume : json::list(pods.pod, "spec.volumes")) {
      const std::string name = json::text(volume, "persistentVolumeClaim.claimName");
      if (!name.empty() && !is_shareable(client, {api::types::claim, pass.plan.resource.ns, name}))
        return fmt::format("the claim \"{}\" is not known to take a second writer", name);
    }
  }
  return {};
}

std::string obstacle_to_stand_in(kube::Client& client, const judge::Reconciliation& pass) {
  if (pass.workload->handover() == nullptr) return "only a SparkConnect can have a stand-in";
  if (std::string why = pass.workload->handover()->why_only_one(); !why.empty()) return why;
  if (pass.desired.cannot_build) return "we " + pass.desired.cannot_build->cause;
  for (const auto& [endpoint, gate] : pass.routes.gates) {
    if (gate.must_seal_first || !gate.once_sealed.empty())
      return fmt::format("the route to {} has a change that waits for `expose`", name_of(endpoint));
  }
  if (!pass.routes.unread.empty()) return pass.routes.unread.begin()->second.cause;
  const std::string& ns = pass.plan.resource.ns;
  const std::vector<std::string> missing = cluster::lacking(
      client, {{"create", api::types::pod, ns}, {"delete", api::types::pod, ns}, {"patch", api::types::service, ns}});
  return missing.empty() ? why_only_one(client, pass) : "it takes the right to " + text::join(missing);
}

}  // namespace

Finding check_handover(const Inspection& inspection) {
  const judge::Reconciliation& pass = inspection.pass;
  if (std::string obstacle = obstacle_to_stand_in(inspection.session.client, pass); !obstacle.empty())
    return Finding::failed(pass.plan.resource, std::move(obstacle), "");
  return pass.snapshot().stand_in.server() != nullptr ? Finding() : check_room_for_stand_in(inspection);
}

}  // namespace sparkops::rollout
