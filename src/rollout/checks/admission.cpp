#include <algorithm>

#include "rollout/checks/checks.hpp"
#include "rollout/checks/usage.hpp"
#include "rollout/departures.hpp"
#include "rollout/handover.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/cluster/evidence.hpp"

namespace sparkops::rollout {
namespace {

/// The pod's spec with the defaults that admission gives it, where that can be learnt.
Json admitted_spec(const Inspection& inspection, const model::PodTemplate& pods) {
  const api::Object& resource = inspection.reconciliation.snapshot().wanted;
  try {
    return cluster::admit(inspection.session.client, with_some_owner(pods.pod, resource)).spec.unpack();
  } catch (const Error& error) {
    // The old pods still count against the quota. That is reckoned separately.
    if (error.fault() == Fault::Forbidden || error.fault() == Fault::OverQuota) return json::member(pods.pod, "spec");
    if (error.fault() != Fault::Rejected) throw;
    throw Error(Fault::Refused, resource.ref().str(),
                fmt::format("the API server would not take the new {} pod: {}", pods.set, error.cause()),
                "Correct the spec.");
  }
}

/// Empty where the quota has room.
std::string excess_over(const api::Object& quota, const Usage& growth, std::string_view when) {
  // A scoped quota may not count these pods.
  const auto counts_ours = [](const std::string& scope) {
    return scope == "NotTerminating" || scope == "NotBestEffort";
  };
  if (!std::ranges::all_of(json::strings(quota.body, "spec.scopes"), counts_ours) ||
      !json::at(quota.body, "spec.scopeSelector").is_null())
    return {};
  for (const auto& [name, value] : json::fields(quota.body, "spec.hard")) {
    std::string key = name == "count/pods" ? "pods" : name;
    if (text::is_one_of(name, {"cpu", "memory", "ephemeral-storage"})) key = "requests." + name;
    const Quantity hard = Quantity::from_json(value).value_or(Quantity());
    const Quantity used =
        Quantity::from_json(json::member(json::at(quota.body, "status.used"), name)).value_or(Quantity());
    if (!growth.contains(key) || !growth.at(key).positive() || used + growth.at(key) <= hard) continue;
    return fmt::format("the new pods would exceed the quota \"{}\": {} would be {} {}, and the limit is {}",
                       quota.meta.name, name, (used + growth.at(key)).str(), when, hard.str());
  }
  return {};
}

Finding check_quotas(const Inspection& inspection, const Usage& growth, std::string_view when) {
  const api::Ref& resource = inspection.reconciliation.plan.resource;
  Finding finding;
  for (const api::Object& quota :
       list_for_check(inspection.session.client, {api::types::quota, resource.ns}, finding)) {
    if (std::string excess = excess_over(quota, growth, when); !excess.empty())
      return Finding::failed(resource, std::move(excess), "Ask for less, or raise the quota.");
  }
  return finding;
}

/// The most pods that are there beside their successors at one time.
Usage largest_surge(const std::vector<Departure>& leaving) {
  std::map<int, Usage> by_wave;
  for (const Departure& departure : leaving) {
    if (departure.step->surges()) add_usage(by_wave[departure.step->wave], pod_usage(departure.pod->spec.unpack()), 1);
  }
  Usage largest;
  for (const auto& [wave, usage] : by_wave) {
    for (const auto& [name, amount] : usage) largest[name] = std::max(largest[name], amount);
  }
  return largest;
}

}  // namespace

Finding check_room_for_stand_in(const Inspection& inspection) {
  const judge::Reconciliation& reconciliation = inspection.reconciliation;
  Usage stand_in;
  for (model::PodTemplate pods : reconciliation.desired.pods) {
    if (pods.role == model::Role::Server) pods.pod = stand_in_manifest(reconciliation);
    if (pods.replicas > 0) add_usage(stand_in, pod_usage(admitted_spec(inspection, pods)), pods.replicas);
  }
  // It runs beside the old pods first, and then beside the new ones.
  Usage later;
  add_usage(later, stand_in, 2);
  for (const api::Pod& pod : reconciliation.snapshot().pods) {
    if (!pod.finished()) add_usage(later, pod_usage(pod.spec.unpack()), -1);
  }
  for (auto& [name, amount] : stand_in) amount = std::max(amount, later[name]);
  return check_quotas(inspection, stand_in, "with a stand-in");
}

Finding check_admission(const Inspection& inspection) {
  const judge::Reconciliation& reconciliation = inspection.reconciliation;
  const std::set<std::string> changing = changing_sets(reconciliation);
  if (changing.empty()) return {};
  const std::vector<Departure> leaving = departures(reconciliation);
  Usage growth;
  for (const Departure& departure : leaving) {
    if (departure.pod->active()) add_usage(growth, pod_usage(departure.pod->spec.unpack()), -1);
  }
  for (const api::Pod& pod : reconciliation.snapshot().pods) {
    if (pod.meta.deleting && !pod.finished()) add_usage(growth, pod_usage(pod.spec.unpack()), -1);
  }
  for (const judge::JudgedSet& set : reconciliation.sets) {
    if (!changing.contains(set.name) || set.wanted_count() == 0) continue;
    const auto going = std::ranges::count_if(
        leaving, [&](const Departure& departure) { return departure.set == &set && departure.pod->active(); });
    const auto coming = static_cast<int>(
        std::clamp<std::int64_t>(set.wanted_count() - set.active_count() + going, 0, std::numeric_limits<int>::max()));
    add_usage(growth, pod_usage(admitted_spec(inspection, *set.wanted)), coming);
  }
  const Usage surge = largest_surge(leaving);
  add_usage(growth, surge, 1);
  return check_quotas(inspection, growth, surge.empty() ? "once the old pods are gone" : "during the surge");
}

}  // namespace sparkops::rollout
