#include "rollout/replace/canary.hpp"

#include <algorithm>

#include "rollout/replace/eviction.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/judge/overlay.hpp"

namespace sparkops::rollout {
namespace {

using judge::JudgedPod;
using judge::JudgedSet;
using model::Verdict;

/// The presumed differences of the pods that would go for nothing else, by identity.
std::set<std::string> presumed_differences(const judge::Reconciliation& current) {
  std::set<std::string> presumed;
  if (current.snapshot().mode == model::OperatorMode::Absent || current.operator_replaces()) return presumed;
  std::set<std::string> leaving;
  for (const Departure& departure : departures(current)) leaving.insert(departure.uid);
  for (const JudgedSet& set : current.sets) {
    for (const JudgedPod& judged : set.pods) {
      if (!leaving.contains(judged.pod->meta.uid)) continue;
      if (judged.verdict == Verdict::Differs && set.role == model::Role::Server) return {};
      for (const drift::Finding& finding : judged.findings) {
        if (finding.presumed && judged.verdict == Verdict::Unknown) presumed.insert(finding.identity);
      }
    }
  }
  return presumed;
}

/// The pods of one replica that has a presumed difference, and whose successor would be of a spec that has run or been
/// tried. It is empty where there is none.
Wave choose_replica(const Run& run, const judge::Reconciliation& stored) {
  const std::set<std::string> presumed = presumed_differences(run.current());
  const std::string& group = run.options.plan.group;
  // Small replicas come first, and then those that are not ready, since they serve nobody.
  std::multimap<std::pair<int, bool>, std::pair<const JudgedSet*, const JudgedPod*>> by_cost;
  for (const JudgedSet& set : stored.sets) {
    if (set.role != model::Role::Worker || set.wanted == nullptr || (!group.empty() && group != set.name)) continue;
    const JudgedSet* next = run.current().set_named(set.name);
    const bool keeps_spec = next != nullptr && next->wanted != nullptr && next->wanted->inputs == set.wanted->inputs;
    for (const JudgedPod& judged : set.pods) {
      const bool is_telling = std::ranges::any_of(judged.member->differences, [&](const model::Difference& difference) {
        return presumed.contains(difference.identity);
      });
      if (is_telling && judged.counts() && (keeps_spec || judged.verdict != Verdict::Differs))
        by_cost.insert({{set.wanted->hosts, judged.pod->ready}, {&set, &judged}});
    }
  }
  if (by_cost.empty()) return {};
  const auto [set, chosen] = by_cost.begin()->second;
  Wave replica;
  for (const JudgedPod& judged : set->pods) {
    const std::string& name = chosen->member->replica;
    if (&judged != chosen && (name.empty() || judged.member->replica != name)) continue;
    replica.push_back({.pod = judged.pod->ref(),
                       .uid = judged.pod->meta.uid,
                       .set = set->name,
                       .reason = fmt::format("its successor shows what {} makes of this spec", run.operator_name()),
                       .idle_grace = set->wanted->short_grace});
  }
  return replica;
}

/// The pod that the operator makes in place of the evicted one is of the stored spec, so it is stamped.
Pending stamp_successor(Run& run, Successors& successors, const std::string& set_name, const model::Snapshot& before) {
  const JudgedSet& set = *run.current().set_named(set_name);
  const auto successor = std::ranges::find_if(
      set.pods, [&](const JudgedPod& judged) { return before.find_pod(judged.pod->meta.uid) == nullptr; });
  if (successor == set.pods.end())
    return Wait{.what = "a new " + set.name + " pod", .hint = "Check the operator. No other pod was touched."};
  successors.stamp(set, *successor);
  return done;
}

void stamp_pods_in_sync(Run& run, Successors& successors) {
  for (const JudgedSet& set : run.current().sets) {
    for (const JudgedPod& judged : set.pods) {
      if (set.wanted != nullptr && judged.counts() && !judged.stamp && judged.verdict == Verdict::Same)
        successors.stamp(set, judged);
    }
  }
}

}  // namespace

void replace_canary_worker(Rollout& rollout) {
  Run& run = rollout.run;
  if (presumed_differences(run.current()).empty()) return;
  // A worker that is drained on its own takes no work ever again, and that must wait until the spec is stored.
  const Drainer drainer = whole_server_drainer(rollout.work);
  drain(run, drainer);
  if (presumed_differences(run.current()).empty()) return;
  const judge::Resource before = judge::as_stored(*run.current().resource);
  const judge::Reconciliation stored = judge::reconcile(before);
  const Wave replica = choose_replica(run, stored);
  if (replica.empty())
    return run.reporter.warning(
        "no worker can show what the operator adds, so the pods are replaced as if it was an edit");

  const std::string fingerprint = judge::fingerprint_of(stored.desired);
  const auto on_stored_spec = [&](const std::function<Pending()>& poll) {
    run.wait_until([&] {
      if (run.cache.view().fingerprint != fingerprint)
        throw run.error(Fault::Conflict, "someone changed the spec during the rollout", "Run the command again.");
      return poll();
    });
  };
  Expectations expectations(run);
  Successors successors(run, expectations);
  run.cache.watch({});
  on_stored_spec([&] { return evict(rollout, replica, drainer.drain); });
  on_stored_spec([&] { return stamp_successor(run, successors, replica.front().set, before.snapshot); });
  run.cache.read_stored();
  on_stored_spec([&] {
    stamp_pods_in_sync(run, successors);
    return done;
  });
  run.reread();
  if (departures(run.current()).empty()) run.reporter.success("the new worker shows that no other pod has to go");
}

}  // namespace sparkops::rollout
