#include "rollout/machine/proof.hpp"

#include <algorithm>

#include "rollout/departures.hpp"
#include "rollout/machine/monitor.hpp"
#include "rollout/machine/phases.hpp"
#include "sparkops/base/crypto.hpp"

namespace sparkops::rollout {
namespace {

using Proof = model::Proof;

bool has_executors(const Turn& turn) {
  return turn.reconciliation().desired.pods.back().role == model::Role::Executor;
}

ask::Proof question_for(const Turn& turn, const api::Pod& server, const std::vector<const api::Pod*>& members) {
  ask::Proof question{server};
  std::string identity = turn.state.run_id + server.meta.uid;
  for (const api::Pod* worker : has_executors(turn) ? std::vector<const api::Pod*>() : members) {
    question.request.workers.push_back(*worker);
    identity += worker->meta.uid;
  }
  question.request.id = crypto::sha256_hex(identity).substr(0, 10);
  return question;
}

/// The executors, or a worker of each group, that this revision has made. A run that resumes one takes any.
std::vector<const api::Pod*> new_members(Turn& turn) {
  const Journal& journal = turn.journal();
  std::vector<const api::Pod*> members;
  for (const judge::JudgedSet& set : turn.reconciliation().sets) {
    for (const judge::JudgedPod& judged : set.pods) {
      const api::Pod& pod = *judged.pod;
      const bool is_new =
          !journal.approval.old_pods.contains(pod.meta.uid) || (journal.revision && journal.revision->resumes);
      if (set.role == model::Role::Server || !judged.counts() || !is_new || turn.scope().is_old(pod)) continue;
      if (set.role == model::Role::Worker && (pod.phase != api::PodPhase::Running || !turn.scope().covers(set)))
        continue;
      members.push_back(&pod);
      if (set.role == model::Role::Worker) break;
    }
  }
  return members;
}

}  // namespace

std::string lack_of_room(Turn& turn, const std::vector<const api::Pod*>& pods, Time since) {
  if (std::ranges::any_of(pods, &api::Pod::ready) && has_executors(turn)) return {};
  for (const api::Pod* pod : pods) {
    const std::optional<Diagnosis> diagnosis = diagnose(turn, *pod, 0);
    if (diagnosis && diagnosis->trouble.kind == judge::Trouble::Kind::Scheduling &&
        diagnosis->lasted >= time_to_schedule)
      return fmt::format("there is no room for {}: {}", pod->ref().brief(), diagnosis->trouble.cause);
  }
  if (!pods.empty() || !has_executors(turn) || turn.since(since) < time_to_schedule) return {};
  // Spark only logs an executor that the API server turns down.
  const Json executor = with_some_owner(turn.reconciliation().desired.pods.back().pod, turn.resource());
  const auto* admission = turn.learn(ask::Admission{"an executor", executor}, time_to_schedule, since);
  const bool is_full = admission != nullptr && admission->unread && admission->unread->fault() == Fault::OverQuota;
  return is_full ? "the quota has no room for an executor" : "";
}

Proof prove(Turn& turn, const api::Pod& server, const std::vector<const api::Pod*>& members) {
  constexpr Duration longest_silence = std::chrono::seconds(90);
  const ask::Proof question = question_for(turn, server, members);
  const Time began = turn.vigil().proving.try_emplace(server.meta.uid, turn.now).first->second;
  const Answer* answer = turn.answer_to(question.key());
  Proof proof =
      answer != nullptr ? std::get<Proof>(answer->reply) : Proof{Proof::Verdict::Pending, "a first piece of work"};
  if (proof.verdict != Proof::Verdict::Pending && proof.verdict != Proof::Verdict::Unanswered) return proof;
  if (std::string why = answer != nullptr ? lack_of_room(turn, members, began) : ""; !why.empty())
    return {Proof::Verdict::Untried, std::move(why)};
  if (proof.verdict == Proof::Verdict::Pending) {
    turn.vigil().unanswered.erase(server.meta.uid);
  } else {
    const Duration timeout = turn.state.settings.timeout;
    const Time silent = turn.vigil().unanswered.try_emplace(server.meta.uid, answer->given).first->second;
    if (answer->given - silent >=
        (timeout > Duration::zero() ? std::min(longest_silence, timeout / 3) : longest_silence))
      return {Proof::Verdict::Untried, proof.words};
    proof = {Proof::Verdict::Pending, "a first piece of work"};
  }
  turn.learn(question, Duration(500));
  return proof;
}

std::optional<std::string> awaited_proof(Turn& turn) {
  Journal& journal = turn.journal();
  const api::Pod* server = turn.reconciliation().server();
  if (server == nullptr || journal.proven.contains(server->meta.uid) ||
      !turn.reconciliation().assessment.should_serve())
    return std::nullopt;
  const std::vector<const api::Pod*> members = new_members(turn);
  const bool is_new = !journal.approval.old_pods.contains(server->meta.uid) ||
                      (journal.revision && journal.revision->resumes) ||
                      turn.reconciliation().snapshot().stand_in.is_appointed();
  if (!is_new && (members.empty() || has_executors(turn))) return std::nullopt;

  const std::string name = server->ref().brief();
  const Proof proof = prove(turn, *server, members);
  if (proof.verdict == Proof::Verdict::Pending) return proof.words + " on " + name;
  if (proof.verdict == Proof::Verdict::Failed)
    fail(turn, /*is_broken=*/true, {Fault::Failed, server->ref().str(), proof.words});
  if (proof.verdict == Proof::Verdict::Passed) turn.say(Tone::Success, name + " " + proof.words);
  if (proof.verdict == Proof::Verdict::Untried && !proof.words.empty())
    turn.say(Tone::Note, fmt::format("not tried: work on {}, because {}", name, proof.words));
  journal.proven.insert(server->meta.uid);
  return std::nullopt;
}

}  // namespace sparkops::rollout
