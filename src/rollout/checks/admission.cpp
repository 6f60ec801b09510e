#include <algorithm>
#include <limits>

#include "rollout/checks/checks.hpp"
#include "rollout/run/pods.hpp"
#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::rollout {
namespace {

/// A quota with a scope may not count these pods.
bool counts_every_pod(const api::Object& quota) {
  const auto counts = [](const std::string& scope) { return scope == "NotTerminating" || scope == "NotBestEffort"; };
  return std::ranges::all_of(json::strings(quota.body, "spec.scopes"), counts) &&
         json::at(quota.body, "spec.scopeSelector").is_null();
}

/// Admission, and the quota, allowing for what the old pods free.
void check_admission(Run& run) {
  const judge::Reconciliation& current = run.current();
  const std::set<std::string> changing = changing_sets(current);
  if (!has_preflight(run) || changing.empty()) return;

  api::Usage growth;
  std::map<std::string, int> leaving_by_set;
  std::map<int, api::Usage> surge_by_wave;
  for (const Departure& departure : departures(current)) {
    const api::Pod& pod = *run.snapshot().find_pod(departure.uid);
    if (departure.surges) api::add_usage(surge_by_wave[departure.wave], api::pod_usage(pod.spec.unpack()), 1);
    if (!pod.active()) continue;
    api::add_usage(growth, api::pod_usage(pod.spec.unpack()), -1);
    ++leaving_by_set[departure.set];
  }
  for (const api::Pod& pod : run.snapshot().pods) {
    if (pod.meta.deleting && !pod.finished()) api::add_usage(growth, api::pod_usage(pod.spec.unpack()), -1);
  }
  for (const judge::JudgedSet& set : current.sets) {
    if (!changing.contains(set.name) || set.wanted_count() == 0) continue;
    const std::int64_t coming = set.wanted_count() - set.active_count() + leaving_by_set[set.name];
    api::add_usage(growth, api::pod_usage(admitted_spec(run, *set.wanted)),
                   static_cast<int>(std::clamp<std::int64_t>(coming, 0, std::numeric_limits<int>::max())));
  }
  api::Usage largest_surge;
  for (const auto& [wave, usage] : surge_by_wave) {
    for (const auto& [name, amount] : usage) largest_surge[name] = std::max(largest_surge[name], amount);
  }
  api::add_usage(growth, largest_surge, 1);
  require_quota(run, growth, largest_surge.empty() ? "once the old pods are gone" : "during the surge");
}

}  // namespace

const Check admission_check{"admission and quota", "--preflight=none", check_admission};

Json admitted_spec(Run& run, const model::PodTemplate& pods) {
  const auto [admitted, denial] = dry_run(run, pods.pod);
  if (!denial) return admitted.spec.unpack();
  // The old pods still count against the quota, which is reckoned separately.
  if (denial->fault() == Fault::Forbidden || denial->fault() == Fault::OverQuota) return json::member(pods.pod, "spec");
  if (denial->fault() != Fault::Rejected) throw Error(*denial);
  throw run.error(Fault::Refused,
                  fmt::format("the API server would not take the new {} pod: {}", pods.set, denial->cause()),
                  "Correct the spec.");
}

void require_quota(Run& run, const api::Usage& growth, std::string_view when) {
  for (const api::Object& quota : list_for_check(run, {api::types::quota, run.ref().ns})) {
    if (!counts_every_pod(quota)) continue;
    for (const auto& [name, value] : json::fields(quota.body, "spec.hard")) {
      std::string key = name == "count/pods" ? "pods" : name;
      if (text::is_one_of(name, {"cpu", "memory", "ephemeral-storage"})) key = "requests." + name;
      const Quantity hard = Quantity::from_json(value).value_or(Quantity());
      const Quantity used =
          Quantity::from_json(json::member(json::at(quota.body, "status.used"), name)).value_or(Quantity());
      if (!growth.contains(key) || !growth.at(key).positive() || used + growth.at(key) <= hard) continue;
      throw run.error(Fault::Refused,
                      fmt::format("the new pods would exceed the quota \"{}\": {} would be {} {}, and the limit is {}",
                                  quota.meta.name, name, (used + growth.at(key)).str(), when, hard.str()),
                      "Ask for less, or raise the quota.");
    }
  }
}

}  // namespace sparkops::rollout
