#include <algorithm>

#include "rollout/checks/checks.hpp"
#include "rollout/replace/own_budget.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/judge/budget.hpp"

namespace sparkops::rollout {
namespace {

/// The most pods under a budget that must be away at one time. Workers can wait their turn, a replica at a time.
std::size_t needed_at_once(const judge::Reconciliation& current, const Wave& leaving, const api::Object& budget) {
  const bool go_together = std::ranges::count(leaving, model::Role::Server, &Departure::role) > 0;
  std::size_t needed = 0;
  for (const Departure& departure : leaving) {
    const api::Pod& pod = *current.snapshot().find_pod(departure.uid);
    if (!pod.ready || !judge::is_selected_by(budget, pod.meta.labels)) continue;
    const model::PodTemplate* wanted = current.set_named(departure.set)->wanted;
    const auto hosts = static_cast<std::size_t>(wanted != nullptr ? wanted->hosts : 1);
    needed = go_together ? needed + 1 : std::max(needed, hosts);
  }
  return needed;
}

}  // namespace

void require_budgets_allow(Run& run, const Wave& leaving) {
  if (run.options.disable_eviction || leaving.empty()) return;
  const std::string hint =
      "Wait until more of its pods are healthy, or relax the PodDisruptionBudget. --disable-eviction deletes the pods "
      "in spite of it.";
  for (const api::Object& budget : list_for_check(run, {api::types::budget, run.ref().ns})) {
    if (judge::is_our_budget(budget)) continue;
    const std::size_t needed = needed_at_once(run.current(), leaving, budget);
    const std::int64_t allowed = json::integer(budget.body, "status.disruptionsAllowed").value_or(0);
    if (std::cmp_greater(needed, allowed))
      throw run.error(Fault::Refused,
                      fmt::format("the PodDisruptionBudget \"{}\" allows {} now, and this rollout must take {} at once",
                                  budget.meta.name, allowed, text::count(needed, "pod")),
                      hint);
  }
  std::set<std::string> tried_sets;
  for (const Departure& departure : leaving) {
    if (departure.role == model::Role::Executor || !tried_sets.insert(departure.set).second) continue;
    const kube::Eviction eviction = evict_past_own_budget(run, departure.pod, {.uid = departure.uid, .dry_run = true});
    if (!eviction.accepted)
      throw run.error(Fault::Refused,
                      fmt::format("{} may not be evicted: {}", departure.pod.brief(), eviction.blocked_by), hint);
  }
}

const Check budgets_check{"the PodDisruptionBudgets", "--disable-eviction",
                          [](Run& run) { require_budgets_allow(run, evictions(run.current())); }};

}  // namespace sparkops::rollout
