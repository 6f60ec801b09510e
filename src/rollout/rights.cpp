#include <algorithm>

#include "rollout/preflight.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/parallel.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::rollout {
namespace {

using Right = std::tuple<std::string, api::Type, std::string>;  // Verb, type and subresource.

std::set<Right> needed_rights(const Run& run, const engine::Reconciliation& pass) {
  const api::Type& own = pass.plan.resource.type;
  const bool absent = pass.snapshot().mode == model::OperatorMode::Absent;
  std::set<Right> rights{{"list", own, ""}, {"watch", own, ""}, {"watch", api::types::pod, ""}};
  if (absent && pass.assessment.lifecycle) rights.emplace("patch", own, "status");
  if (needs_trials(run, pass)) {
    for (const char* verb : {"list", "create", "patch", "delete"}) rights.emplace(verb, api::types::job, "");
  }
  for (const model::Step& step : pass.plan.steps) {
    const bool is_pod = step.part == model::Part::Pods;
    if (!step.held_back.empty() && is_pod) continue;
    if (step.action == model::Action::Delete) {
      rights.emplace("delete", step.target.type, "");
      continue;
    }
    if (step.replaces()) rights.emplace("create", api::types::pod, "eviction");
    if (step.replaces() || !is_pod) rights.emplace("patch", step.target.type, "");
    if (is_pod ? absent : step.action == model::Action::Create) rights.emplace("create", step.target.type, "");
  }
  return rights;
}

}  // namespace

void check_rights(const Run& run, const engine::Reconciliation& pass) {
  const std::set<Right> needed = needed_rights(run, pass);
  const std::vector<Right> rights(needed.begin(), needed.end());
  const api::Ref& resource = pass.plan.resource;
  std::vector<std::string> missing(rights.size());
  for_each_index(rights.size(), rights.size(), [&](std::size_t index) {
    const auto& [verb, type, subresource] = rights[index];
    const std::string name = type == resource.type && verb != "create" ? resource.name : "";
    if (!run.session.client.may({verb, type, resource.ns, subresource, name}))
      missing[index] = fmt::format("{} {}{}", verb, type.resource(), subresource.empty() ? "" : "/" + subresource);
  });
  std::erase(missing, "");
  if (missing.empty()) return;
  const bool only_for_trials =
      std::ranges::all_of(missing, [](const std::string& right) { return right.ends_with("jobs.batch"); });
  throw Error(Fault::Forbidden, resource.str(), "this rollout needs the right to " + text::join(missing),
              fmt::format("Ask for that in namespace {}{}.", resource.ns,
                          only_for_trials ? ", or skip the trial with --preflight=none" : ""));
}

}  // namespace sparkops::rollout
