#include <algorithm>

#include "rollout/machine/eviction.hpp"
#include "rollout/machine/phases.hpp"
#include "rollout/machine/upkeep.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/judge/overlay.hpp"

namespace sparkops::rollout {
namespace {

using judge::JudgedPod;
using judge::JudgedSet;
using model::Verdict;

/// The presumed differences of the pods that would go for nothing else, by identity.
std::set<std::string> guesses_in(const judge::Reconciliation& reconciliation) {
  std::set<std::string> guesses;
  if (reconciliation.snapshot().mode == model::OperatorMode::Absent || reconciliation.operator_replaces())
    return guesses;
  std::set<const api::Pod*> leaving;
  for (const Departure& departure : departures(reconciliation)) leaving.insert(departure.pod);
  for (const JudgedSet& set : reconciliation.sets) {
    for (const JudgedPod& judged : set.pods) {
      if (!leaving.contains(judged.pod)) continue;
      if (judged.verdict == Verdict::Differs && set.role == model::Role::Server) return {};
      for (const drift::Finding& finding : judged.findings) {
        if (finding.presumed && judged.verdict == Verdict::Unknown) guesses.insert(finding.identity);
      }
    }
  }
  return guesses;
}

struct Choice {
  const JudgedSet* set = nullptr;
  const JudgedPod* worker = nullptr;
};

/// A worker that shares a guess, and whose successor would be of a spec that has run or been tried.
Choice choose_worker(const judge::Reconciliation& stored, const judge::Reconciliation& reconciliation,
                     const std::string& group) {
  const std::set<std::string> guesses = guesses_in(reconciliation);
  Choice best;
  // One that is not ready serves nobody.
  const auto cost = [](const Choice& choice) {
    return std::pair(choice.set->wanted->hosts, choice.worker->pod->ready);
  };
  for (const JudgedSet& set : stored.sets) {
    if (set.role != model::Role::Worker || set.wanted == nullptr || (!group.empty() && group != set.name)) continue;
    const JudgedSet* next = reconciliation.set_named(set.name);
    const bool stays = next != nullptr && next->wanted != nullptr && next->wanted->inputs == set.wanted->inputs;
    for (const JudgedPod& judged : set.pods) {
      const bool tells = std::ranges::any_of(judged.member->differences, [&](const model::Difference& difference) {
        return guesses.contains(difference.identity);
      });
      const Choice choice{&set, &judged};
      if (tells && judged.counts() && (stays || judged.verdict != Verdict::Differs) &&
          (best.set == nullptr || cost(choice) < cost(best)))
        best = choice;
    }
  }
  return best;
}

Wave replica_of(const Choice& choice, const std::string& operator_name) {
  const std::string& name = choice.worker->member->replica;
  Wave replica;
  for (const JudgedPod& judged : choice.set->pods) {
    if (&judged != choice.worker && (name.empty() || judged.member->replica != name)) continue;
    replica.push_back({.pod = judged.pod->ref(),
                       .uid = judged.pod->meta.uid,
                       .set = choice.set->name,
                       .idle_grace = choice.set->wanted->short_grace,
                       .why = fmt::format(", to see what {} makes of this spec", operator_name)});
  }
  return replica;
}

/// The pod that the operator makes in place of the evicted one is of this spec, so it is stamped.
bool has_stamped_successor(Turn& turn, const phase::Witness& witness) {
  const JudgedSet& set = *turn.reconciliation().set_named(witness.replica.front().set);
  const auto successor = std::ranges::find_if(
      set.pods, [&](const JudgedPod& judged) { return !witness.old_pods.contains(judged.pod->meta.uid); });
  if (successor != set.pods.end()) return !stamp(turn, set, *successor);
  turn.wait_for("a new " + set.name + " pod");
  if (turn.is_overdue()) throw turn.timeout("Check the operator. No other pod was touched.");
  return false;
}

bool has_stamped_peers(Turn& turn) {
  for (const JudgedSet& set : turn.reconciliation().sets) {
    for (const JudgedPod& judged : set.pods) {
      if (set.wanted != nullptr && judged.counts() && !judged.stamp && judged.verdict == Verdict::Same)
        stamp(turn, set, judged);
    }
  }
  return !turn.is_busy();
}

}  // namespace

bool may_need_witness(Turn& turn) {
  return !turn.journal().has_witness && !guesses_in(turn.reconciliation()).empty();
}

std::optional<phase::Witness> witness_for(Turn& turn) {
  const judge::Reconciliation& reconciliation = turn.reconciliation();
  if (!may_need_witness(turn)) return std::nullopt;
  const judge::Resource resource = judge::as_stored(*reconciliation.resource);
  const judge::Reconciliation stored = judge::reconcile(resource);
  const Choice choice = choose_worker(stored, reconciliation, turn.options().plan.group);
  if (choice.set == nullptr) {
    turn.say(Tone::Warning, "no worker can show what the operator adds, so the pods are replaced as if it was an edit");
    return std::nullopt;
  }
  phase::Witness witness{.replica = replica_of(choice, resource.kind->info().operator_name),
                         .fingerprint = judge::fingerprint_of(stored.desired)};
  for (const api::Pod& pod : resource.snapshot.pods) witness.old_pods.insert(pod.meta.uid);
  return witness;
}

void take_turn(Turn& turn, phase::Witness& witness) {
  using Stage = phase::Witness::Stage;
  const auto enter = [&](Stage stage, Lens::Sight sight) {
    witness.stage = stage;
    turn.restart_clock();
    turn.look_again(sight);
  };
  if (witness.stage != Stage::Replan && turn.seen.view->fingerprint != witness.fingerprint)
    throw Error(Fault::Conflict, turn.resource().ref().str(), "someone changed the spec during the rollout",
                "Run the command again.");
  switch (witness.stage) {
    case Stage::Evict:
      if (evict(turn, witness.replica)) witness.stage = Stage::AwaitSuccessor;
      return;
    case Stage::AwaitSuccessor:
      if (has_stamped_successor(turn, witness)) enter(Stage::StampPeers, Lens::Sight::Stored);
      return;
    case Stage::StampPeers:
      if (!has_stamped_peers(turn)) return;
      turn.state.lens.plan = turn.options().plan;
      return enter(Stage::Replan, Lens::Sight::Configured);
    case Stage::Replan:
      if (departures(turn.reconciliation()).empty())
        turn.say(Tone::Success, "the new worker shows that no other pod has to go");
      turn.scope() = {};
      turn.ledger().evictions = 0;
      turn.ledger().unseen.clear();
      return turn.go(phase::Drain{});
  }
}

}  // namespace sparkops::rollout
