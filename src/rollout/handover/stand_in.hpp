#pragma once

#include "rollout/drain/farewell.hpp"

namespace sparkops::rollout {

/// The second server of a handover. It is the trial of the new server, whose Job is kept once it has passed.
class StandIn {
 public:
  StandIn(Run& run, WorkCheck& work, Farewell& farewell) : run_(run), work_(work), farewell_(farewell) {}

  /// Waits until one serves, and takes over an earlier run's that has clients. Returns why there is none, where that
  /// says nothing against the spec. A spec that fails is left in Run::failed_trial, or thrown.
  std::string start();
  /// Whether the stand-in is as this run would have made it, so that it may serve on.
  [[nodiscard]] bool is_current(const api::Pod& server) const;

  /// Deletes it once it has no work, and waits for its pods to go.
  Pending remove(const model::StandIn& live);

  /// Whether there may be one that this run has made, and never sent a client to.
  [[nodiscard]] bool may_be_unused() const { return may_be_unused_; }
  void note_used() { may_be_unused_ = false; }
  /// Deletes that one, and waits for its pods to go.
  Pending remove_unused();

 private:
  [[nodiscard]] std::string selector() const;
  [[nodiscard]] model::StandIn read() const;
  Pending remove_server(const api::Pod& server);

  Run& run_;
  WorkCheck& work_;
  Farewell& farewell_;
  bool is_own_ = false;  // This run has made it.
  bool may_be_unused_ = false;
  bool are_jobs_deleted_ = false;
  std::set<std::string> removed_;  // By uid.
};

}  // namespace sparkops::rollout
