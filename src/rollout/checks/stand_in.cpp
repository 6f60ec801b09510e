#include "rollout/checks/checks.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/cluster/rights.hpp"

namespace sparkops::rollout {
namespace {

/// Empty where two of each pod do no harm.
std::string why_only_one(kube::Client& client, const judge::Reconciliation& reconciliation) {
  for (const model::PodTemplate& pods : reconciliation.desired.pods) {
    if (pods.role == model::Role::Server && json::boolean(pods.pod, "spec.hostNetwork").value_or(false))
      return "it would share the node's ports with the live server";
    for (const Json& volume : json::list(pods.pod, "spec.volumes")) {
      const std::string name = json::text(volume, "persistentVolumeClaim.claimName");
      if (!name.empty() && !is_shareable(client, {api::types::claim, reconciliation.plan.resource.ns, name}))
        return fmt::format("the claim \"{}\" is not known to take a second writer", name);
    }
  }
  return {};
}

std::string obstacle_to_stand_in(kube::Client& client, const judge::Reconciliation& reconciliation) {
  if (reconciliation.workload->handover() == nullptr) return "only a SparkConnect can have a stand-in";
  if (std::string why = reconciliation.workload->handover()->why_only_one(); !why.empty()) return why;
  if (reconciliation.desired.cannot_build) return "we " + reconciliation.desired.cannot_build->cause;
  for (const auto& [endpoint, gate] : reconciliation.routes.gates) {
    if (gate.must_seal_first || !gate.once_sealed.empty())
      return fmt::format("the route to {} has a change that waits for `expose`", name_of(endpoint));
  }
  if (!reconciliation.routes.unread.empty()) return reconciliation.routes.unread.begin()->second.cause;
  const std::string& ns = reconciliation.plan.resource.ns;
  const std::vector<std::string> missing = cluster::lacking(
      client, {{"create", api::types::pod, ns}, {"delete", api::types::pod, ns}, {"patch", api::types::service, ns}});
  return missing.empty() ? why_only_one(client, reconciliation) : "it takes the right to " + text::join(missing);
}

}  // namespace

Finding check_handover(const Inspection& inspection) {
  const judge::Reconciliation& reconciliation = inspection.reconciliation;
  if (std::string obstacle = obstacle_to_stand_in(inspection.session.client, reconciliation); !obstacle.empty())
    return Finding::failed(reconciliation.plan.resource, std::move(obstacle), "");
  return reconciliation.snapshot().stand_in.server() != nullptr ? Finding() : check_room_for_stand_in(inspection);
}

}  // namespace sparkops::rollout
