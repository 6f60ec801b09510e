#pragma once

#include "rollout/drain/work_check.hpp"
#include "rollout/health/prover.hpp"
#include "rollout/run/pods.hpp"

namespace sparkops::rollout {

/// The second server of a handover, from its creation to its deletion.
class StandIn {
 public:
  /// What came of starting it.
  struct Start {
    bool has_tried_spec = false;  // It is of this spec, and has shown that its executors work.
    std::string lack_of_room;     // If this is not empty, there is no stand-in.
  };

  StandIn(Run& run, WorkCheck& work) : run_(run), work_(work), diagnoser_(run), creator_(run) {}

  /// Waits until one serves. It takes over an earlier run's where it can. Throws where the new spec fails.
  Start start();
  /// Deletes it once it has no work, and then waits for it to go.
  Wait remove(const api::Pod& server);

  /// Whether there may be one that this run has made, and never sent a client to.
  [[nodiscard]] bool may_be_unused() const { return may_be_unused_; }
  void note_used() { may_be_unused_ = false; }
  /// Deletes that one, and waits for its pods to go.
  Pending remove_unused();

 private:
  [[nodiscard]] std::string selector() const;
  Pending poll_start(const model::StandIn& live, Start& start);
  Wait create(const model::StandIn& live);
  std::optional<std::string> awaited_of(const model::StandIn& live);
  Pending diagnose(const model::StandIn& live, const std::string& awaited, Start& start);

  Run& run_;
  WorkCheck& work_;
  Diagnoser diagnoser_;
  PodCreator creator_;
  std::optional<Prover> prover_;  // Once its pod was seen.
  bool has_created_ = false;
  bool has_answered_ = false;
  bool may_be_unused_ = false;
  std::set<std::string> removed_;  // By uid.
};

}  // namespace sparkops::rollout
