#pragma once

#include "sim/scenario.hpp"

namespace sparkops::sim {

/// The stories of a dashboard's route, and their promise: it never opens to strangers without consent.
class RouteStory {
 public:
  static bool tells(Story story) { return story >= Story::TokenLogin; }

  /// Sets the scene, and the commands of both runs.
  RouteStory(Story story, Cluster& cluster, Command& command);

  /// Plays the second run, and a bare `expose`. Returns the promises that were broken.
  std::vector<std::string> conclude(const Run& first);

 private:
  void set_the_scene(Command& command);
  void expose_dashboard(const model::RouteConfig& flags);
  void record(const Json& dashboard);
  void watch_for_openings();
  [[nodiscard]] bool has_consent() const;

  Story story_;
  Cluster& cluster_;
  bool is_open_ = false;
  std::vector<std::string> breaches_;
};

}  // namespace sparkops::sim
