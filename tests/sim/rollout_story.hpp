#pragma once

#include "sim/scenario.hpp"

namespace sparkops::sim {

/// The faults of an episode's first run, by the number of the request.
using FaultPlan = std::map<int, InjectedFault>;

/// The stories of a rollout, and the promises about how it ends.
class RolloutStory {
 public:
  /// Sets the scene, and the commands of both runs.
  RolloutStory(const Scenario& scenario, Cluster& cluster, Command& command, const FaultPlan& faults);

  /// Plays the second run. Returns the promises that were broken.
  std::vector<std::string> conclude(const Run& first);

 private:
  void set_the_scene(Command& command);
  void send_a_newcomer();
  void set_the_ray_scene(rollout::Options& options);
  void hand_over(Command& command);
  void fail_new_server(rollout::Options& options);
  [[nodiscard]] bool is(std::initializer_list<Story> stories) const;
  [[nodiscard]] bool must_refuse() const;
  [[nodiscard]] bool must_roll_back() const;
  [[nodiscard]] bool has_one_transient_fault(const Run& run) const;
  void expect(bool holds, const std::string& breach);
  void check_first_run(const Run& run);
  void check_outcome(const Run& run);
  void check_nothing_changed();
  void check_cluster(bool has_restarted);
  void check_history();

  Scenario scenario_;
  Cluster& cluster_;
  World& world_;
  const FaultPlan& faults_;
  int first_pods_;
  Object first_resource_;
  std::optional<Duration> newcomer_leaves_;
  std::vector<std::string> breaches_;
};

}  // namespace sparkops::sim
