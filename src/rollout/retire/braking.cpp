#include "rollout/retire/braking.hpp"

#include "rollout/retire/successor_proof.hpp"

namespace sparkops::rollout {
namespace {

class Braking : public Feature {
 public:
  explicit Braking(Rollout& rollout) : run_(rollout.run), rollout_(rollout), proof_(rollout.run, rollout.monitor) {
    if (run_.current().controller() == nullptr) return;
    rollout.stages[Phase::Check].emplace_front([this] { refuse_unguarded_turns(); });
    rollout.stages[Phase::Replace].emplace_back([this] { release(); });
  }

  [[nodiscard]] bool is_unfinished() const override { return run_.current().is_braked(); }

  [[nodiscard]] std::vector<kube::Access> rights() const override {
    if (!is_unfinished()) return {};
    return {{"patch", run_.ref().type, run_.ref().ns}};
  }

  [[nodiscard]] std::string aftermath() const override {
    return is_unfinished() ? run_.operator_name() + " replaces no more pods until a rollout goes on." : "";
  }

 private:
  [[nodiscard]] const model::ByController& controller() const { return *run_.current().controller(); }

  void refuse_unguarded_turns() const {
    if (const auto& refusal = controller().unguarded_turns; refusal && !run_.options.force)
      throw run_.error(Fault::Refused, refusal->cause, refusal->hint + " --force goes on anyway.");
  }

  void release() {
    if (!is_unfinished()) return;
    // Admission may have changed the spec as it was stored.
    run_.approval.fingerprint = run_.cache.view().fingerprint;
    rollout_.farewell.forget_logs();
    try {
      run_.wait_until([this] { return poll(); });
    } catch (const Error& error) {
      if (error.fault() == Fault::Refused) throw Postponed(error);  // The server whose turn it is still has work.
      throw;
    }
  }

  Pending poll() {
    if (!is_unfinished()) return done;
    run_.require_approved_spec("rollout");
    rollout_.farewell.hurry_deleted_servers();
    for (const std::string& uid : run_.approval.old_pods) {
      const api::Pod* pod = run_.snapshot().find_pod(uid);
      if (pod == nullptr || pod->meta.deleting) rollout_.farewell.note_gone(uid);
    }
    if (!controller().has_seen_spec) return rollout_.monitor.diagnose(run_.operator_name() + " to take up the spec");
    if (controller().next_turn) return take_turn(*controller().next_turn);
    return write(model::patch_to_lift_brake(run_.snapshot().wanted.meta));
  }

  Pending take_turn(const model::Turn& turn) {
    const api::Pod& pod = *turn.pod;
    run_.waits_for_pods = true;
    if (Pending wait = rollout_.reconciler.routes.take_steps()) return wait;
    if (released_ == pod.meta.uid)
      return rollout_.monitor.diagnose(run_.operator_name() + " to replace " + pod.ref().brief());
    if (!turn.is_due) return rollout_.monitor.diagnose("every server to be available");
    if (Pending wait = turn.last_successor != nullptr ? proof_.await(*turn.last_successor) : done) return wait;
    if (Pending wait = rollout_.farewell.await_leave(pod)) return wait;
    Pending wait = write({{"spec", turn.release}});
    released_ = pod.meta.uid;
    run_.report("Released", "letting " + run_.operator_name() + " replace " + pod.ref().brief());
    run_.restart_timeout();
    return wait;
  }

  Pending write(Json patch) {
    patch["metadata"]["uid"] = run_.owner().meta.uid;
    run_.cache.note_stored(run_.single_attempt_client().patch(run_.ref(), kube::PatchFormat::Merge, patch));
    run_.has_written = true;
    run_.cache.relist();
    return look_again();
  }

  Run& run_;
  Rollout& rollout_;
  SuccessorProof proof_;
  std::string released_;  // The uid of the last server that was let go.
};

}  // namespace

std::unique_ptr<Feature> braking(Rollout& rollout) {
  return std::make_unique<Braking>(rollout);
}

}  // namespace sparkops::rollout
