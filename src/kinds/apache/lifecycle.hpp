#pragma once

#include <optional>

#include "kinds/apache/status.hpp"
#include "sparkops/api/pod.hpp"

/// The operator's state machine, as a pure function of status, pods and time.
namespace sparkops::apache {

enum class RestartPolicy { Never, Always, OnFailure, OnInfrastructureFailure };
enum class RetainPolicy { Never, Always, OnFailure };

/// `applicationTolerations`, with the operator's defaults. An empty limit is off.
struct Tolerations {
  RestartPolicy restart = RestartPolicy::Never;
  std::int64_t max_restarts = 3;
  std::optional<std::int64_t> max_failures;
  std::optional<std::int64_t> max_scheduling_failures;
  Duration backoff{30'000};
  std::optional<Duration> failure_backoff;
  std::optional<Duration> scheduling_backoff;
  std::optional<Duration> counter_reset;

  Duration driver_start_timeout{300'000};
  Duration driver_ready_timeout{300'000};
  Duration executor_start_timeout{300'000};

  int init_executors = 0;
  int min_executors = 0;
  int max_executors = 0;
  bool dynamic_allocation = false;

  RetainPolicy retain = RetainPolicy::Never;
  std::optional<Duration> retain_for;
  std::optional<Duration> time_to_live;
};

struct Observed {
  const api::Pod* driver = nullptr;  // Of the current attempt.
  std::string container;
  int ready_executors = 0;
  Time now;
};

/// Takes every transition that is due. It stops after entering a stopping state, so that the outcome is stored
/// before the driver, its only other record, is deleted.
Status advance(Status status, const Tolerations& tolerations, const Observed& observed);

/// A new attempt for a rollout. It starts at once, and spends none of the restart policy's attempts.
Status restarted(Status status, Time now);
/// The API server would not take the driver pod.
Status unschedulable(Status status, const std::string& cause, Time now);

/// Whether the current attempt's driver should be created now.
bool wants_driver(const Status& status, const Tolerations& tolerations, Time now);
/// Whether the current attempt's driver should be deleted now.
bool releases_driver(const Status& status, const Tolerations& tolerations, Time now);
/// Whether the application itself should be deleted now.
bool has_expired(const Status& status, const Tolerations& tolerations, Time now);
/// Why an attempt that ended in `state` now would be the last, or nothing if another would follow.
std::string why_no_restart(const Status& status, const Tolerations& tolerations, State state, Time now);

}  // namespace sparkops::apache
