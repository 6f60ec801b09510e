#include "rollout/health/prover.hpp"

#include <algorithm>

#include "rollout/run/pods.hpp"
#include "sparkops/base/crypto.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/inspect/pod_proxy.hpp"

namespace sparkops::rollout {

model::Proof Prover::prove(const api::Pod& server, const std::vector<const api::Pod*>& members) {
  using Verdict = model::Proof::Verdict;
  constexpr Duration longest_silence = std::chrono::seconds(90);
  model::Proof unstarted{Verdict::Pending, "a first piece of work"};
  // The request can take half a minute, so the user hears first what it is for.
  if (!began_) {
    began_ = run_.now();
    return unstarted;
  }
  model::Proof proof = proof_.get(run_.runtime(), Duration(500), [&] { return ask(server, members); });
  if (proof.verdict != Verdict::Pending && proof.verdict != Verdict::Unanswered) return proof;
  if (std::string why = lack_of_room(members); !why.empty()) return {Verdict::Untried, std::move(why)};
  if (proof.verdict == Verdict::Pending) {
    silent_since_.reset();
    return proof;
  }
  if (!silent_since_) silent_since_ = run_.now();
  const Duration timeout = run_.settings.timeout;
  const Duration patience = timeout > Duration::zero() ? std::min(longest_silence, timeout / 3) : longest_silence;
  return run_.since(*silent_since_) >= patience ? model::Proof{Verdict::Untried, proof.words} : unstarted;
}

model::Proof Prover::ask(const api::Pod& server, const std::vector<const api::Pod*>& members) {
  using Verdict = model::Proof::Verdict;
  model::ProofRequest request;
  std::string identity = run_.id + server.meta.uid;
  if (run_.current().executors() == nullptr) {
    for (const api::Pod* worker : members) {
      request.workers.push_back(*worker);
      identity += worker->meta.uid;
    }
  }
  request.id = crypto::sha256_hex(identity).substr(0, 10);
  inspect::PodProxy access(run_.client());
  const auto [proof, unread] =
      kube::if_possible([&] { return run_.current().workload->prove(access, server, request); });
  if (!unread) return proof;
  if (unread->fault() == Fault::Forbidden)
    return {Verdict::Untried, "you " + std::string(text::trim(text::cut(unread->cause(), '(').first))};
  return {unread->is_transient() ? Verdict::Unanswered : Verdict::Untried, unread->cause()};
}

/// Why a member, or an executor that is missing, finds no room. It is empty while it still may.
std::string Prover::lack_of_room(const std::vector<const api::Pod*>& members) {
  const judge::JudgedSet* executors = run_.current().executors();
  if (executors != nullptr && std::ranges::any_of(members, &api::Pod::ready)) return {};
  for (const api::Pod* pod : members) {
    if (const auto trouble = diagnoser_.diagnose(*pod); trouble && trouble->has_found_no_node())
      return fmt::format("there is no room for {}: {}", pod->ref().brief(), trouble->cause);
  }
  if (!members.empty() || executors == nullptr || run_.since(*began_) < time_to_schedule) return {};
  // When the API server turns an executor down, Spark only logs it.
  const bool is_full = is_quota_full_.get(run_.runtime(), time_to_schedule, [&] {
    const std::optional<Error> denial = dry_run(run_, executors->wanted->pod).unread;
    return denial && denial->fault() == Fault::OverQuota;
  });
  return is_full ? "the quota has no room for an executor" : "";
}

}  // namespace sparkops::rollout
