// A server that does not fit beside the old one may fit in its place, or nowhere. The scheduler tells which, when it
// is given a pod with the new one's placement that asks only for what the old one will not free.
#include <algorithm>

#include "rollout/preflight.hpp"
#include "rollout/trial_pod.hpp"
#include "rollout/usage.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/engine/apply.hpp"
#include "sparkops/model/builders.hpp"

namespace sparkops::rollout {
namespace {

bool changes_placement(const model::Step& step) {
  return std::ranges::any_of(step.changes, [](const model::Change& change) {
    return text::starts_with_any(change.field, {"nodeSelector", "affinity", "tolerations"});
  });
}

/// The requests of `wanted` beyond those of `old`, by resource.
std::map<std::string, Quantity> growth_of(const model::PodTemplate& wanted, const api::Pod& old) {
  Usage usage = pod_usage(json::member(wanted.pod, "spec"));
  add_usage(usage, pod_usage(old.spec.unpack()), -1);
  std::map<std::string, Quantity> growth;
  for (const auto& [name, amount] : usage) {
    if (name.starts_with("requests.") && amount.positive()) growth[text::cut(name, '.').second] = amount;
  }
  return growth;
}

Json placeholder_spec(const model::PodTemplate& wanted, const std::map<std::string, Quantity>& growth) {
  Json spec = model::image_trial(wanted, wanted.image(), {"true"}).pod_spec;
  Json& resources = spec["containers"][0]["resources"];
  resources["requests"] = {{"cpu", "0"}, {"memory", "0"}};
  for (const auto& [name, amount] : growth) {
    resources["requests"][name] = amount.str();
    resources["limits"][name] =
        std::max(amount, Quantity::from_json(json::member(resources["limits"], name)).value_or(amount)).str();
  }
  return spec;
}

}  // namespace

void check_room(const Run& run, const engine::Reconciliation& pass) {
  const std::vector<Departure> leaving = departures(pass);
  const auto old = std::ranges::find(leaving, pass.server(), &Departure::pod);
  if (old == leaving.end()) return;
  const model::PodTemplate& wanted = *old->set->wanted;
  const auto growth = growth_of(wanted, *old->pod);
  if (growth.empty() && !changes_placement(*old->step)) return;

  const api::Object& resource = pass.snapshot().resource;
  engine::report(run.session, resource, "Trial",
                 fmt::format("trying whether a node has room for the new {}", wanted.set));
  const auto is_placed = [](const api::Pod& pod) { return !pod.containers.empty(); };
  const TrialPod::Result result =
      TrialPod(run, resource, TrialPod::Patience::ForANewNode).try_spec(placeholder_spec(wanted, growth), is_placed);
  if (result.end != TrialPod::End::Unscheduled) return;
  throw Error(
      Fault::Refused, resource.ref().str(),
      fmt::format("no node has room for the new {}, even in the old one's place: {}", wanted.set, result.detail),
      "Correct its requests or its placement. --preflight=image goes on without this check.");
}

}  // namespace sparkops::rollout
