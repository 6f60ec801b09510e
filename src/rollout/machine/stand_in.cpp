#include <algorithm>

#include "rollout/handover.hpp"
#include "rollout/machine/handover.hpp"
#include "rollout/machine/monitor.hpp"
#include "rollout/machine/phases.hpp"
#include "rollout/machine/proof.hpp"
#include "sparkops/api/names.hpp"
#include "sparkops/drift/references.hpp"

namespace sparkops::rollout {
namespace {

/// One turn at the stand-in.
class Usher {
 public:
  Usher(Turn& turn, phase::StandIn& phase) : turn_(turn), phase_(phase), stand_in_{turn.seen.trial_pods} {}

  void take_turn() {
    if (phase_.gives_up) return make_way_for_trials();
    const api::Pod* server = stand_in_.server();
    if (server == nullptr) return start();
    const bool is_of_this_spec = server->meta.annotation(api::keys::made_from) == turn_.seen.view->fingerprint;
    const bool is_in_use =
        server->ready && (stand_in_.is_appointed() || is_selected(*server, turn_.reconciliation().snapshot()));
    // An earlier run's. As a bridge, any spec will do.
    if (is_in_use && !is_of_this_spec) return try_or_drain(turn_);
    const bool is_unfit = !is_of_this_spec || (!is_ours() && !server->ready && judge::trouble_of(*server));
    if (is_unfit || turn_.ledger().removed_stand_ins.contains(server->meta.uid)) {
      phase_ = {};
      return remove_stand_in(turn_, *server);
    }
    phase_.seen = server->meta.uid;
    if (const std::optional<std::string> awaited = awaited_of(*server)) return await(*awaited);
    if (is_in_use || does_work(*server)) reconciliation(*server);
  }

 private:
  [[nodiscard]] bool is_ours() const {
    return phase_.pods_created_before && turn_.ledger().pods_created > *phase_.pods_created_before;
  }
  [[nodiscard]] const judge::JudgedSet& executors() const { return turn_.reconciliation().sets.back(); }

  void start() {
    if (!phase_.seen.empty())
      throw Error(Fault::Refused, turn_.resource().ref().str(), "the stand-in was deleted", "Run the command again.");
    if (is_ours()) return turn_.wait_for("the stand-in's pod");
    if (!stand_in_.pods.empty()) return turn_.wait_for("the last stand-in's pods to go");
    Json pod = stand_in_manifest(turn_.reconciliation());
    pod["metadata"]["annotations"][api::keys::made_from] = turn_.seen.view->fingerprint;
    const std::string name = api::ref_of(api::types::pod, pod).brief();
    phase_.pods_created_before = turn_.ledger().pods_created;
    turn_.ledger().has_idle_stand_in = true;  // Before it is known to have worked: an answer may be lost.
    turn_.act(act::CreatePod{std::move(pod)});
    turn_.report("StandIn", "created " + name + ", a stand-in of the new spec");
  }

  std::optional<std::string> awaited_of(const api::Pod& server) {
    const std::string name = server.ref().brief();
    if (!server.ready) return name + " to be Ready";
    const bool* serves = turn_.learn(ask::Serves{server});
    if (serves == nullptr || !*serves) {
      if (serves != nullptr) turn_.learn(ask::Serves{server}, Duration(250));
      return name + " to answer on its port";
    }
    const auto ready = std::ranges::count_if(stand_in_.pods, [&](const api::Pod& pod) {
      return pod.ready && pod.active() && pod.meta.owned_by(server.meta.uid);
    });
    if (ready >= executors().wanted_count()) return std::nullopt;
    return fmt::format("the stand-in's executors: {} of {} ready", ready, executors().wanted_count());
  }

  void await(const std::string& awaited) {
    constexpr std::chrono::seconds time_to_promise_a_node(30);
    std::string held_up;
    for (const api::Pod& pod : stand_in_.pods) {
      const std::optional<Diagnosis> diagnosis =
          pod.ready || pod.meta.deleting ? std::nullopt : diagnose(turn_, pod, 0);
      if (!diagnosis) continue;
      const judge::Trouble& trouble = diagnosis->trouble;
      const std::string cause = pod.ref().brief() + ": " + trouble.cause;
      if (trouble.kind == judge::Trouble::Kind::Scheduling && trouble.patience &&
          diagnosis->lasted >= time_to_promise_a_node) {
        give_up_handover(turn_, "there is no room for " + cause);
        phase_.gives_up = turn_.ledger().has_idle_stand_in = true;
        return turn_.go_on();
      }
      if (diagnosis->is_hopeless)
        throw Error(Fault::Refused, turn_.resource().ref().str(), "the stand-in failed: " + cause, trouble.hint);
      held_up = " (" + cause + ")";
    }
    turn_.wait_for(awaited + held_up);
  }

  /// No client is then the first, and pays for that.
  bool does_work(const api::Pod& server) {
    using Verdict = model::Proof::Verdict;
    std::vector<const api::Pod*> its_executors;
    for (const api::Pod& pod : stand_in_.pods) {
      if (pod.meta.owned_by(server.meta.uid)) its_executors.push_back(&pod);
    }
    const model::Proof proof = prove(turn_, server, its_executors);
    if (proof.verdict == Verdict::Pending) await(proof.words + " on " + server.ref().brief());
    if (proof.verdict == Verdict::Failed)
      throw Error(Fault::Refused, turn_.resource().ref().str(), "the stand-in failed: " + proof.words);
    is_untried_ = proof.verdict == Verdict::Untried;
    if (is_untried_)
      turn_.say_once(Tone::Warning,
                     fmt::format("not tried: a query on {}, because {}", server.ref().brief(), proof.words));
    return proof.verdict != Verdict::Pending;
  }

  void make_way_for_trials() {
    if (turn_.ledger().has_idle_stand_in) return remove_idle_stand_in(turn_);
    if (!stand_in_.pods.empty()) return turn_.wait_for("the stand-in's pods to go");
    try_or_drain(turn_);
  }

  void reconciliation(const api::Pod& server) {
    for (const api::Pod& pod : stand_in_.pods) turn_.journal().tried_digests.merge(drift::digests_of(pod));
    turn_.say(Tone::Success, server.ref().brief() + " serves");
    if (is_untried_ && executors().wanted_count() == 0) return try_or_drain(turn_);
    turn_.state.lens.trials = Lens::Trials::Unwatched;
    turn_.go(phase::Drain{});
  }

  Turn& turn_;
  phase::StandIn& phase_;
  model::StandIn stand_in_;
  bool is_untried_ = false;  // No query has shown that its executors work.
};

}  // namespace

void take_turn(Turn& turn, phase::StandIn& stand_in) {
  Usher(turn, stand_in).take_turn();
}

}  // namespace sparkops::rollout
