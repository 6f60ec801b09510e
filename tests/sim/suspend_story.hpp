#pragma once

#include "sim/rollout_story.hpp"

namespace sparkops::sim {

/// The stories of `suspend` and `resume`, and the promises about how they end.
class SuspendStory {
 public:
  static bool tells(Story story) { return story >= Story::Suspend; }

  /// Sets the scene, and the commands of both runs.
  SuspendStory(Story story, Cluster& cluster, Command& command, const FaultPlan& faults);

  /// Plays the second run. Returns the promises that were broken.
  std::vector<std::string> conclude(const Run& first);

 private:
  void add_route();
  void send_work_at_the_last_moment();
  void expect(bool holds, const std::string& breach);
  void check_outcome(const Run& run);
  void check_stopped();
  void check_serving();

  Story story_;
  Cluster& cluster_;
  World& world_;
  const FaultPlan& faults_;
  std::vector<std::string> first_tags_;
  Json first_spec_;
  std::vector<std::string> breaches_;
};

}  // namespace sparkops::sim
