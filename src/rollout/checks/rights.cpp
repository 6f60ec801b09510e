#include <algorithm>

#include "rollout/checks/checks.hpp"
#include "rollout/departures.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/bookkeeping/lease.hpp"
#include "sparkops/cluster/rights.hpp"
#include "sparkops/kube/optional_read.hpp"

namespace sparkops::rollout {
namespace {

using cluster::Duty;
using Right = std::tuple<std::string, api::Type, std::string>;  // Verb, type and subresource.

/// Only what this plan takes, so that a narrow Role can still do a narrow job.
std::set<Right> needed_rights(const Options& options, const judge::Reconciliation& reconciliation) {
  const bool touches_pods = reconciliation.controller() == nullptr;
  const bool absent = touches_pods && reconciliation.snapshot().mode == model::OperatorMode::Absent;
  std::vector duties{Duty::Watch};
  if (absent && reconciliation.assessment.lifecycle) duties.push_back(Duty::WriteStatus);
  if (options.preflight != Preflight::None && is_worth_a_trial(reconciliation)) duties.push_back(Duty::Try);
  if (touches_pods && !departures(reconciliation).empty())
    duties.push_back(options.disable_eviction ? Duty::DeletePods : Duty::Evict);
  std::set<Right> rights;
  for (const cluster::Right& right : cluster::rights_for(duties, {reconciliation.resource->kind})) {
    if (!right.is_optional || right.type == reconciliation.plan.resource.type)
      rights.emplace(right.verb, right.type, right.subresource);
  }
  if (options.rotate_token) rights.insert({{"get", api::types::secret, ""}, {"patch", api::types::secret, ""}});
  if (options.restore_serve && reconciliation.workload->application_host() != nullptr) {
    rights.emplace("patch", reconciliation.plan.resource.type, "");
    for (const char* verb : {"get", "create", "patch"}) rights.emplace(verb, api::types::secret, "");
  }
  for (const model::Step& step : reconciliation.plan.steps) {
    const bool is_pod = step.part == model::Part::Pods;
    if ((!step.held_back.empty() && step.part != model::Part::Route) || (is_pod && !touches_pods)) continue;
    if (step.action() == model::Action::Delete) {
      rights.emplace("delete", step.target.type, "");
      continue;
    }
    if (step.replaces() || !is_pod) rights.emplace("patch", step.target.type, "");
    if (is_pod ? absent : step.action() == model::Action::Create) rights.emplace("create", step.target.type, "");
  }
  return rights;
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

}  // namespace

Finding check_service_account(const Inspection& inspection) {
  const judge::Reconciliation& reconciliation = inspection.reconciliation;
  const api::Pod* server = reconciliation.server();
  if (server == nullptr || reconciliation.sets.back().role != model::Role::Executor) return {};
  const api::Ref old{api::types::service_account, server->meta.ns,
                     json::text(server->spec.unpack(), "serviceAccountName")};
  api::Ref next{old.type, old.ns, json::text(reconciliation.desired.pods.front().pod, "spec.serviceAccountName")};
  // An operator may have a default of its own.
  if (next.name.empty())
    next.name = reconciliation.snapshot().mode == model::OperatorMode::Present ? old.name : "default";
  if (next == old) return {};

  const auto lost = kube::if_allowed([&] { return rights_lost(inspection.session.client, old, next); });
  if (lost.unread)
    return {
        .notes = {"cannot create localsubjectaccessreviews, so the rights of " + next.brief() + " are not checked"}};
  if (lost.value.empty()) return {};
  return Finding::failed(reconciliation.plan.resource,
                         fmt::format("the new {} could start no executors: {} may not {}",
                                     reconciliation.servers().name, next.brief(), text::join(lost.value)),
                         fmt::format("Bind it to the role that {} has.", old.brief()));
}

Finding check_rights(const Inspection& inspection) {
  const api::Ref& resource = inspection.reconciliation.plan.resource;
  std::vector<kube::Access> rights;
  for (const auto& [verb, type, subresource] : needed_rights(inspection.options, inspection.reconciliation))
    rights.push_back(
        {verb, type, resource.ns, subresource, type == resource.type && verb != "create" ? resource.name : ""});
  // The real run finds this out by taking its Lease.
  if (inspection.options.dry_run) {
    rights.push_back({"create", api::types::lease, resource.ns});
    rights.push_back({"get", api::types::lease, resource.ns, "", bookkeeping::bookkeeping_name(resource)});
  }
  if (inspection.options.restore_serve && inspection.reconciliation.workload->application_host() != nullptr)
    std::ranges::copy(inspection.session.client.rights_to_tunnel(resource.ns), std::back_inserter(rights));
  const std::vector<std::string> missing = cluster::lacking(inspection.session.client, rights);
  if (missing.empty()) return {};
  const bool only_for_trials =
      std::ranges::all_of(missing, [](const std::string& right) { return right.ends_with("jobs.batch"); });
  return Finding::failed(
      resource, "this rollout needs the right to " + text::join(missing),
      fmt::format("Ask for the Role that `kubectl sparkops setup rbac --for rollout -n {}` prints{}.", resource.ns,
                  only_for_trials ? ", or skip the trial with --preflight=none" : ""));
}

}  // namespace sparkops::rollout
