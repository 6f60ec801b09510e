#pragma once

#include <map>
#include <mutex>

#include "sparkops/base/time.hpp"
#include "sparkops/judge/state.hpp"
#include "sparkops/view/activity.hpp"

namespace sparkops::view {

/// What a run saw and did, in the Prometheus text format. May be filled from any thread.
class Metrics {
 public:
  void add_resource(const api::Ref& resource, judge::State state, int stale_pods);
  void add_resource(const judge::Reconciliation& reconciliation);
  void add_rollout(const api::Ref& resource, std::string_view outcome, Duration duration);
  void add_activity(const Activity& activity);
  /// Status 0 stands for a request that had no answer.
  void add_requests(const std::string& method, int status, std::size_t count);
  [[nodiscard]] std::string text(int exit_code) const;

 private:
  mutable std::mutex mutex_;
  Stopwatch run_;
  std::map<api::Ref, std::pair<judge::State, int>> resources_;
  std::map<api::Ref, Duration> durations_;
  std::map<api::Ref, Activity> activities_;
  std::map<std::string, int> outcomes_;
  std::map<std::pair<std::string, int>, std::size_t> requests_;  // By method and status.
};

}  // namespace sparkops::view
