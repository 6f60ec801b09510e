#include "sparkops/judge/evictability.hpp"

#include <algorithm>

#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::judge {
namespace {

bool holds(const api::Object& budget, const api::Pod& pod) {
  return budget.meta.ns == pod.meta.ns && api::selects(json::at(budget.body, "spec.selector"), pod.meta.labels) &&
         json::integer(budget.body, "status.disruptionsAllowed").value_or(0) == 0;
}

std::string budget_command(const Reconciliation& reconciliation) {
  const api::Ref& resource = reconciliation.plan.resource;
  // maxUnavailable needs an owner that can be scaled, which no server has.
  return fmt::format("kubectl create pdb {}-{} -n {} --min-available=1 --selector={}", resource.name,
                     reconciliation.servers().name, resource.ns,
                     text::shell_quote(api::label_selector(reconciliation.main_endpoint().backend.selector)));
}

}  // namespace

std::vector<model::Refusal> unwarned_evictions(const Reconciliation& reconciliation,
                                               const std::vector<api::Object>& budgets) {
  const api::Pod* server = reconciliation.server();
  if (server == nullptr || !server->ready || !reconciliation.assessment.should_serve() ||
      reconciliation.controller() != nullptr ||
      std::ranges::any_of(budgets, [&](const api::Object& budget) { return holds(budget, *server); }))
    return {};
  const std::string pod = server->ref().brief();
  const bool stays_away = reconciliation.snapshot().mode == model::OperatorMode::Absent;
  std::vector<model::Refusal> risks{
      {fmt::format("a node upgrade would evict {} with no warning{}", pod,
                   stays_away ? ", and no operator would bring it back" : ""),
       fmt::format("A PodDisruptionBudget prevents that, and stops autoscalers too. Every rollout then needs "
                   "--disable-eviction, and `rollout restart --disable-eviction` moves the pod. To create one: {}",
                   budget_command(reconciliation))}};
  std::vector<std::string> lacking;
  for (const auto& [key, value] : StringMap{{"cluster-autoscaler.kubernetes.io/safe-to-evict", "false"},
                                            {"karpenter.sh/do-not-disrupt", "true"}}) {
    if (server->meta.annotation(key) != value) lacking.push_back(fmt::format("{}: \"{}\"", key, value));
  }
  // One annotation is enough, since the user who set it knows which autoscaler the cluster has.
  if (lacking.size() == 2)
    risks.push_back(
        {fmt::format("a cluster autoscaler may evict {} to free its node", pod),
         fmt::format("Annotate the {}'s pod template with {} for the Cluster Autoscaler, or {} for Karpenter.",
                     reconciliation.servers().name, lacking[0], lacking[1])});
  return risks;
}

}  // namespace sparkops::judge
