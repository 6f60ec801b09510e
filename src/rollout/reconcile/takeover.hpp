#pragma once

#include "rollout/health/monitor.hpp"
#include "rollout/run/pods.hpp"

namespace sparkops::rollout {

/// How long an operator gets to create a pod, or to delete one where that is its job.
inline constexpr std::chrono::seconds time_for_operator(20);

/// Finds out why pods are missing, and takes over from an operator that is slow or gone.
class Takeover {
 public:
  Takeover(Run& run, const Monitor& monitor) : run_(run), monitor_(monitor) {}

  /// Throws for a pod that the API server turns down. Has the run create the pods from now on, if the operator has owed
  /// one for too long.
  void check_missing_pods();
  void note_pod_created() { has_created_pod_ = true; }
  /// Leaves the pods and the status to the operator again once it has acted.
  Pending give_back();
  /// The operator's own request for a server may still be held up, for as long as the API server allows a request.
  Pending await_late_server();

 private:
  struct Shortage {
    Time since;
    Cached<std::optional<Error>> denial;
  };

  [[nodiscard]] bool is_short(const judge::JudgedSet& set) const;
  void fail_if_denied(const judge::JudgedSet& set, Shortage& shortage);
  void take_over(const judge::JudgedSet& set, Duration patience);

  Run& run_;
  const Monitor& monitor_;
  std::map<std::string, Shortage> shortages_;  // By set.
  std::optional<Time> taken_over_;
  bool risks_second_server_ = false;
  bool has_created_pod_ = false;
  bool has_given_back_ = false;
};

}  // namespace sparkops::rollout
