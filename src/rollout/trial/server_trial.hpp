#pragma once

#include "rollout/health/prover.hpp"
#include "rollout/trial/trial_job.hpp"

namespace sparkops::rollout {

/// Judges one attempt at the trial of a whole server. The server must answer and pass its probes, and then an executor,
/// or the workers that this starts, must do a piece of work.
class ServerTrial {
 public:
  ServerTrial(Run& run, const Trial& trial, TrialJob& job)
      : run_(run), trial_(trial), job_(job), diagnoser_(run), prover_(run) {}

  /// One poll. `server` is one of `pods`.
  Ruling rule(const api::Pod& server, const std::vector<api::Pod>& pods);
  [[nodiscard]] bool has_served() const { return served_.has_value(); }

 private:
  [[nodiscard]] Ruling failure_of(const api::Pod& pod, const std::string& cause, std::string hint) const;
  std::optional<Ruling> network_policy_in_the_way();
  Ruling of_crash(const api::Pod& pod, const judge::Trouble& trouble);
  std::optional<Ruling> of_trouble(const api::Pod& pod);
  std::optional<Ruling> of_server();
  std::optional<Ruling> of_workers(const std::vector<api::Pod>& pods);
  [[nodiscard]] std::optional<Ruling> of_executors() const;
  Ruling of_work();
  Ruling of_timeout(const std::string& awaited);

  Run& run_;
  const Trial& trial_;
  TrialJob& job_;
  Diagnoser diagnoser_;
  Prover prover_;
  std::optional<Time> answered_;
  std::optional<Time> served_;  // Its probes have passed too.

  // These hold for one poll.
  const api::Pod* server_ = nullptr;
  std::vector<const api::Pod*> members_;  // Its executor, or its workers.
  std::string held_up_;
};

}  // namespace sparkops::rollout
