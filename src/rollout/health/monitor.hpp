#pragma once

#include "rollout/health/prover.hpp"

namespace sparkops::rollout {

/// Says what the resource still waits for, and fails as soon as it is clear that it will never get there. Each text
/// that it returns follows "waiting for".
class Monitor {
 public:
  explicit Monitor(Run& run) : run_(run), diagnoser_(run) {}

  /// Empty once the old pods are gone, the server answers, and the wanted pods are ready.
  std::optional<std::string> awaited_pods();
  /// Empty unless the resource waits in Kueue's queue.
  std::optional<std::string> awaited_admission();
  /// Empty once the new server, or a new worker of each group, has done a piece of work or cannot be tried.
  std::optional<std::string> awaited_proof();
  [[nodiscard]] bool has_answered(const api::Pod& server) const { return answered_.contains(server.meta.uid); }

  /// Throws for a new pod that cannot be pulled, scheduled or started, and for a controller that will not get there.
  /// Otherwise returns the wait, with what holds it up.
  Wait diagnose(const std::string& awaited);
  /// Throws for an application that has failed since the plan was approved.
  void fail_if_ended();

 private:
  std::optional<std::string> awaited_of_server();
  std::optional<model::Setback> setback();
  std::string fail_on_setback();
  std::string fail_on_trouble(const judge::JudgedSet& set);
  [[nodiscard]] std::vector<const api::Pod*> new_members() const;

  Run& run_;
  Diagnoser diagnoser_;
  std::map<std::string, Cached<bool>> serves_;  // These are by the server's uid.
  std::set<std::string> answered_;
  std::map<std::string, Prover> provers_;
  std::set<std::string> proven_;
  Cached<std::string> why_queued_;
  std::optional<Time> set_back_since_;
};

}  // namespace sparkops::rollout
