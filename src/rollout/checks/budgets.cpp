#include <algorithm>

#include "rollout/checks/checks.hpp"
#include "rollout/departures.hpp"
#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::rollout {
namespace {

constexpr const char* budget_hint =
    "Wait until more of its pods are healthy, or relax the budget. --disable-eviction deletes the pods in spite of it.";

/// The most pods under a budget that must be away at one time. Workers can wait their turn, a replica at a time.
std::size_t needed_at_once(const std::vector<Departure>& leaving, const api::Object& budget) {
  const bool together = std::ranges::any_of(
      leaving, [](const Departure& departure) { return departure.set->role == model::Role::Server; });
  std::size_t needed = 0;
  for (const Departure& departure : leaving) {
    if (!departure.pod->ready || !api::selects(json::at(budget.body, "spec.selector"), departure.pod->meta.labels))
      continue;
    const auto hosts = static_cast<std::size_t>(departure.set->wanted != nullptr ? departure.set->wanted->hosts : 1);
    needed = together ? needed + 1 : std::max(needed, hosts);
  }
  return needed;
}

}  // namespace

Finding check_budgets(const Inspection& inspection) {
  const judge::Reconciliation& reconciliation = inspection.reconciliation;
  kube::Client& client = inspection.session.client;
  const std::vector<Departure> leaving = departures(reconciliation);
  Finding finding;
  if (leaving.empty() || reconciliation.controller() != nullptr) return finding;  // A controller evicts nothing.
  const api::Ref& resource = reconciliation.plan.resource;
  for (const api::Object& budget : list_for_check(client, {api::types::budget, resource.ns}, finding)) {
    const std::size_t needed = needed_at_once(leaving, budget);
    const std::int64_t allowed = json::integer(budget.body, "status.disruptionsAllowed").value_or(0);
    if (std::cmp_less_equal(needed, allowed)) continue;
    return Finding::failed(
        resource,
        fmt::format("the disruption budget \"{}\" allows {} now, and this rollout must take {} at once",
                    budget.meta.name, allowed, text::count(needed, "pod")),
        budget_hint);
  }
  std::set<std::string> tried;
  for (const Departure& departure : leaving) {
    if (departure.set->role == model::Role::Executor || !tried.insert(departure.set->name).second) continue;
    const kube::Eviction eviction =
        client.evict(departure.pod->ref(), {.uid = departure.pod->meta.uid, .dry_run = true});
    if (!eviction.accepted)
      return Finding::failed(
          resource, fmt::format("{} may not be evicted: {}", departure.pod->ref().brief(), eviction.blocked_by),
          budget_hint);
  }
  return finding;
}

}  // namespace sparkops::rollout
