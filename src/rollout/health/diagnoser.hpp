#pragma once

#include "rollout/run/run.hpp"
#include "sparkops/judge/trouble.hpp"

namespace sparkops::rollout {

/// How long the pod of a trial or of a test query may look for a node. Neither waits for a new node to be added.
inline constexpr Duration time_to_schedule = std::chrono::seconds(8);

struct PodTrouble : judge::Trouble {
  Duration lasted{};
  bool is_hopeless = false;  // The cause then ends with the last lines of a crashed container's log.

  [[nodiscard]] bool has_found_no_node() const { return kind == Kind::Scheduling && lasted >= time_to_schedule; }
};

/// Tells why pods do not start, and for how long that has been so.
class Diagnoser {
 public:
  explicit Diagnoser(Run& run) : run_(run) {}

  /// Empty for a pod that is in no trouble.
  std::optional<PodTrouble> diagnose(const api::Pod& pod, int tolerated_restarts = 0);
  /// Oldest first, and read at most every few seconds.
  const std::vector<judge::Event>& events_of(const api::Ref& object, const std::string& uid);

 private:
  Run& run_;
  std::map<std::string, std::pair<judge::Trouble::Kind, Time>> troubled_since_;  // By uid.
  std::map<std::string, Cached<std::vector<judge::Event>>> events_;
};

}  // namespace sparkops::rollout
