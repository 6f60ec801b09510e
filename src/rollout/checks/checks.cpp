#include "rollout/checks/checks.hpp"

#include <array>

#include "rollout/store.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/cluster/pod_proxy.hpp"
#include "sparkops/expose/checks.hpp"
#include "sparkops/kube/optional_read.hpp"

namespace sparkops::rollout {
namespace {

Finding check_spec(const Inspection& inspection) {
  store_resource(inspection.session.client, *inspection.reconciliation.resource, true);
  return {};
}

Finding check_routes(const Inspection& inspection) {
  expose::check_routes(inspection.session, inspection.reconciliation);
  return {};
}

/// For a dry run, which waits for no work. It still shows whether the real one could tell of any.
Finding check_drain(const Inspection& inspection) {
  const judge::Reconciliation& reconciliation = inspection.reconciliation;
  const api::Pod* server = reconciliation.serving_pod();
  if (server == nullptr) return {};
  const model::Work work =
      cluster::work_on(inspection.session.client, reconciliation, *server, {.actors = inspection.options.end_actors});
  if (work.state == model::Work::State::Unknown)
    return Finding::failed(reconciliation.plan.resource, "it cannot be asked for its running work: " + work.why,
                           "A rollout would stop at that. --force restarts it anyway.");
  if (work.items.empty()) return {};
  return {.notes = {"it has running work, which a rollout may have to wait for: " + text::join(work.items)}};
}

struct CheckEntry {
  Finding (*run)(const Inspection&);
  std::string_view resource;
  std::string_view flag;
};

const CheckEntry& entry_of(Check check) {
  static constexpr std::array<CheckEntry, 11> entries{{
      {check_rights, "your rights", ""},
      {check_spec, "the new spec", ""},
      {check_routes, "the routes", ""},
      {check_objection, "the operator's rules", "--preflight=none"},
      {check_operators_verdict, "the operator's verdict", "--preflight=none"},
      {check_references, "what the new pods name", "--preflight=none"},
      {check_admission, "admission and quota", "--preflight=none"},
      {check_budgets, "the disruption budgets", "--disable-eviction"},
      {check_service_account, "the new service account", "--preflight=none"},
      {check_handover, "room for a stand-in", "--strategy=restart"},
      {check_drain, "the running work", "--force"},
  }};
  return entries.at(static_cast<std::size_t>(check));
}

}  // namespace

Finding run_check(Check check, const Inspection& inspection) {
  try {
    return entry_of(check).run(inspection);
  } catch (const Error& error) {
    if (error.fault() == Fault::Interrupted) throw;
    return {error.is_transient() ? Finding::Verdict::Unknown : Finding::Verdict::Failed, error};
  }
}

std::string_view subject_of(Check check) {
  return entry_of(check).resource;
}

std::string_view override_of(Check check) {
  return entry_of(check).flag;
}

bool is_shareable(kube::Client& client, const api::Ref& claim) {
  const auto stored = kube::if_allowed([&] { return client.get(claim); }).value;
  return stored && text::contains(json::dump(json::at(stored->body, "spec.accessModes")), "Many");
}

std::vector<api::Object> list_for_check(kube::Client& client, const kube::Query& query, Finding& finding) {
  auto objects = kube::if_allowed([&] { return client.list(query); });
  if (objects.unread)
    finding.notes.push_back("cannot list " + query.type.resource() + ", so they are not checked ahead");
  return std::move(objects.value).value_or(std::vector<api::Object>());
}

}  // namespace sparkops::rollout
