#include <algorithm>

#include "rollout/checks/checks.hpp"
#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/kube/optional_read.hpp"
#include "sparkops/rbac/rights.hpp"

namespace sparkops::rollout {
namespace {

using rbac::Duty;
using Right = std::tuple<std::string, api::Type, std::string>;  // Verb, type and subresource.

/// Only what this plan takes, so that a narrow Role can still do a narrow job.
std::set<Right> needed_rights(const Run& run) {
  const judge::Reconciliation& current = run.current();
  const bool writes_pods = current.controller() == nullptr;
  const bool creates_pods = writes_pods && run.snapshot().mode == model::OperatorMode::Absent;
  std::vector duties{Duty::Watch};
  if (creates_pods && current.assessment.lifecycle) duties.push_back(Duty::WriteStatus);
  if (has_preflight(run) && is_worth_a_trial(current)) duties.push_back(Duty::Try);
  if (!evictions(current).empty()) duties.push_back(run.options.disable_eviction ? Duty::DeletePods : Duty::Evict);

  std::set<Right> rights;
  for (const rbac::Right& right : rbac::rights_for(duties, {current.resource->kind})) {
    if (!right.is_optional || right.type == run.ref().type) rights.emplace(right.verb, right.type, right.subresource);
  }
  if (run.options.rotate_token) rights.insert({{"get", api::types::secret, ""}, {"patch", api::types::secret, ""}});
  for (const model::Step& step : current.plan.steps) {
    const bool is_pod = step.part == model::Part::Pods;
    if ((step.held_back && step.part != model::Part::Route) || (is_pod && !writes_pods)) continue;
    if (step.action() == model::Action::Delete) {
      rights.emplace("delete", step.target.type, "");
      continue;
    }
    if (step.replaces() || !is_pod) rights.emplace("patch", step.target.type, "");
    if (is_pod ? creates_pods : step.action() == model::Action::Create) rights.emplace("create", step.target.type, "");
  }
  return rights;
}

void check_rights(Run& run, std::vector<kube::Access> rights) {
  const api::Ref resource = run.ref();
  for (const auto& [verb, type, subresource] : needed_rights(run))
    rights.push_back(
        {verb, type, resource.ns, subresource, type == resource.type && verb != "create" ? resource.name : ""});
  // A real run finds this out by taking its Lease.
  if (run.options.dry_run) {
    rights.push_back({"create", api::types::lease, resource.ns});
    rights.push_back({"get", api::types::lease, resource.ns, "", run.lock.ref().name});
  }
  std::vector<std::string> missing = rbac::lacking(run.client(), rights);
  if (missing.empty()) return;
  std::ranges::sort(missing);
  missing.erase(std::unique(missing.begin(), missing.end()), missing.end());
  const bool are_only_for_trials =
      std::ranges::all_of(missing, [](const std::string& right) { return right.ends_with("jobs.batch"); });
  throw run.error(Fault::Refused, "this rollout needs the right to " + text::join(missing),
                  fmt::format("Ask for the Role that `kubectl sparkops setup rbac --for rollout -n {}` prints{}.",
                              resource.ns, are_only_for_trials ? ", or skip the trial with --preflight=none" : ""));
}

/// Of what a driver does to start executors, what `old` may do and `next` may not.
std::vector<std::string> rights_lost(kube::Client& client, const api::Ref& old, const api::Ref& next) {
  std::vector<std::string> lost;
  for (const kube::Access& access : std::vector<kube::Access>{{"get", api::types::pod, next.ns},
                                                              {"watch", api::types::pod, next.ns},
                                                              {"create", api::types::pod, next.ns},
                                                              {"create", api::types::config_map, next.ns}}) {
    if (!client.account_may(next, access) && client.account_may(old, access)) lost.push_back(access.str());
  }
  return lost;
}

/// A server that starts executors must lose no right by a new service account.
void check_service_account(Run& run) {
  const judge::Reconciliation& current = run.current();
  const api::Pod* server = current.server();
  if (!needs_trials(run) || server == nullptr || current.executors() == nullptr) return;
  const api::Ref old{api::types::service_account, server->meta.ns,
                     json::text(server->spec.unpack(), "serviceAccountName")};
  api::Ref next{old.type, old.ns, json::text(current.servers().wanted->pod, "spec.serviceAccountName")};
  // An operator may have a default of its own.
  if (next.name.empty()) next.name = run.snapshot().mode == model::OperatorMode::Present ? old.name : "default";
  if (next == old) return;
  const auto lost = kube::if_allowed([&] { return rights_lost(run.client(), old, next); });
  if (lost.unread)
    run.reporter.note("cannot create localsubjectaccessreviews, so the rights of " + next.brief() + " are not checked");
  if (!lost.value.empty())
    throw run.error(Fault::Refused,
                    fmt::format("the new {} could start no executors: {} may not {}", current.servers().name,
                                next.brief(), text::join(lost.value)),
                    fmt::format("Bind it to the role that {} has.", old.brief()));
}

}  // namespace

const Check service_account_check{"the new service account", "--preflight=none", check_service_account};

Check rights_check(std::function<std::vector<kube::Access>()> more_rights) {
  return {"your rights", "", [more = std::move(more_rights)](Run& run) { check_rights(run, more()); }};
}

}  // namespace sparkops::rollout
