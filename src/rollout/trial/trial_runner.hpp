#pragma once

#include "rollout/run/pods.hpp"
#include "rollout/trial/trial_job.hpp"
#include "rollout/trial/trial_plan.hpp"

namespace sparkops::rollout {

/// Runs trials in Jobs, one at a time.
class TrialRunner {
 public:
  /// It rules on the pod of a trial's Job, which is one of all the selected pods.
  using Judge = std::function<Ruling(const api::Pod&, const std::vector<api::Pod>&)>;

  struct ServerOutcome {
    Ruling ruling;
    bool has_served = false;
  };

  /// `selector` picks the Jobs and their pods.
  TrialRunner(Run& run, std::string selector) : run_(run), diagnoser_(run), selector_(std::move(selector)) {}

  /// Makes attempts until one is Passed, Failed or NotTried. `start_judging` is called for each.
  Ruling run(Trial& trial, const std::function<Judge(TrialJob&)>& start_judging);
  /// The trial of a whole server. Its failure is thrown, or left in Run::failed_trial if its images can run.
  ServerOutcome run_server(Trial& trial);
  /// Removes the last trial, and waits for its pods to go if their room is needed.
  void finish(bool needs_its_room);
  [[nodiscard]] bool may_have_jobs() const { return may_have_jobs_; }

  /// The failure of the server's trial is the one to tell, if there was one.
  [[nodiscard]] Error refusal(const std::string& cause, const std::string& hint) const;
  [[nodiscard]] Error failure_of(const Trial& trial, const Ruling& ruling) const;

 private:
  void remove_last();
  void await_room();
  Ruling attempt(Trial& trial, TrialJob& job, const Judge& judge);
  Ruling turned_down(Trial& trial, const Error& denial);

  Run& run_;
  Diagnoser diagnoser_;
  std::string selector_;
  std::optional<PodWatch> watch_;
  bool may_have_jobs_ = false;
};

}  // namespace sparkops::rollout
