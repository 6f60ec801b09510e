#include "kinds/apache/lifecycle.hpp"

#include <algorithm>

#include "sparkops/base/format.hpp"

namespace sparkops::apache {
namespace {

const std::string rollout_message = "A rollout replaces the driver.";

struct Move {
  State state;
  std::string message;
};

void append(Status& status, Transition transition) {
  status.history[status.history.empty() ? 0 : status.history.rbegin()->first + 1] = std::move(transition);
}

/// When the attempt last entered that state, or else when it began.
Time entered(const Status& status, State state) {
  const auto found = std::find_if(status.history.rbegin(), status.history.rend(),
                                  [&](const auto& entry) { return entry.second.state == state; });
  return (found == status.history.rend() ? status.history.begin()->second : found->second).time;
}

const api::ContainerStatus* main_status(const Observed& observed) {
  const auto found = std::ranges::find(observed.driver->containers, observed.container, &api::ContainerStatus::name);
  return found == observed.driver->containers.end() ? nullptr : &*found;
}

std::optional<Move> driver_ended(const Observed& observed) {
  if (observed.driver == nullptr) return Move{State::Failed, "The driver pod is gone."};
  const api::Pod& driver = *observed.driver;
  if (driver.phase == api::PodPhase::Failed && driver.reason == "Evicted")
    return Move{State::DriverEvicted, "The kubelet evicted the driver: " + driver.message};
  const api::ContainerStatus* main = main_status(observed);
  if (main != nullptr && main->restarts > 0) return Move{State::Failed, "The driver's container restarted."};
  if (main != nullptr && main->phase == api::ContainerPhase::Terminated) {
    return Move{main->exit_code == 0 ? State::Succeeded : State::Failed,
                fmt::format("The driver exited with code {}.", main->exit_code.value_or(-1))};
  }
  if (!driver.finished()) return std::nullopt;
  return driver.phase == api::PodPhase::Succeeded ? Move{State::Succeeded, "The driver pod succeeded."}
                                                  : Move{State::Failed, "The driver pod failed."};
}

Move by_capacity(const Tolerations& tolerations, int executors) {
  if (!tolerations.dynamic_allocation && executors < tolerations.max_executors)
    return {State::RunningWithPartialCapacity, "It runs with fewer executors than its maximum."};
  return {State::RunningHealthy, "It runs."};
}

std::optional<Move> by_executors(const Status& status, const Tolerations& tolerations, const Observed& observed) {
  const int executors = observed.ready_executors;
  const bool running = is_running(status.current().state);
  if (tolerations.init_executors == 0 || (running && tolerations.min_executors == 0))
    return Move{State::RunningHealthy, "It runs."};
  if (executors >= (running ? tolerations.min_executors : tolerations.init_executors))
    return by_capacity(tolerations, executors);
  if (running) return Move{State::RunningWithBelowThresholdExecutors, "It runs with fewer executors than its minimum."};
  if (observed.now - entered(status, State::DriverReady) > tolerations.executor_start_timeout)
    return Move{State::ExecutorsStartTimedOut, "Too few executors started in time."};
  if (executors > 0)
    return Move{State::InitializedBelowThresholdExecutors, "Some of its first executors have started."};
  return std::nullopt;
}

std::optional<Move> while_driver_lives(const Status& status, const Tolerations& tolerations, const Observed& observed) {
  if (auto ended = driver_ended(observed)) return ended;
  const Transition& current = status.current();
  if (current.state == State::DriverRequested) {
    if (const api::ContainerStatus* main = main_status(observed); main != nullptr && main->ready)
      return Move{State::DriverStarted, "The driver's container runs."};
    if (observed.now - current.time > tolerations.driver_start_timeout)
      return Move{State::DriverStartTimedOut, "The driver did not start in time."};
    return std::nullopt;
  }
  if (current.state == State::DriverStarted) {
    if (observed.driver->ready) return Move{State::DriverReady, "The driver pod is ready."};
    if (observed.now - current.time > tolerations.driver_ready_timeout)
      return Move{State::DriverReadyTimedOut, "The driver was not ready in time."};
    return std::nullopt;
  }
  return by_executors(status, tolerations, observed);
}

Attempt next_attempt(const Status& status, const Tolerations& tolerations, State stopped, Time now) {
  const Attempt& last = status.attempt;
  if (tolerations.counter_reset && now - status.history.begin()->second.time >= *tolerations.counter_reset)
    return {last.id + 1, 1, 0, 0};
  return {last.id + 1, last.restarts + 1, stopped == State::Succeeded ? 0 : last.failures + 1,
          stopped == State::SchedulingFailure ? last.scheduling_failures + 1 : 0};
}

/// The history is trimmed to this attempt and the one before, and its keys count on.
Status begin_attempt(Status status, const Attempt& attempt, const std::string& message, Time now) {
  const std::int64_t key = status.history.rbegin()->first + 1;
  return {.history = {{key, {State::ScheduledToRestart, now, message}}},
          .attempt = attempt,
          .previous_attempt = status.attempt,
          .previous_history = std::move(status.history)};
}

bool retains(const Status& status, const Tolerations& tolerations) {
  const Transition& stop = status.current();
  const bool by_policy = tolerations.retain == RetainPolicy::Always ||
                         (tolerations.retain == RetainPolicy::OnFailure && stop.state != State::Succeeded);
  return by_policy && !why_no_restart(status, tolerations, stop.state, stop.time).empty();
}

bool outlived(const Status& status, const std::optional<Duration>& limit, Time now) {
  const Transition* stop = status.last_stop();
  return limit && now - (stop != nullptr ? *stop : status.current()).time >= *limit;
}

Status after_stop(Status status, const Tolerations& tolerations, const Observed& observed) {
  const Transition stop = status.current();
  const std::string final_because = why_no_restart(status, tolerations, stop.state, stop.time);
  if (retains(status, tolerations)) {
    append(status, {State::TerminatedWithoutReleaseResources, observed.now,
                    "Its pods are kept, as resourceRetainPolicy asks."});
  } else if (observed.driver == nullptr && final_because.empty()) {
    const Attempt attempt = next_attempt(status, tolerations, stop.state, stop.time);
    return begin_attempt(std::move(status), attempt, "Its restart policy starts it again.", observed.now);
  } else if (observed.driver == nullptr) {
    append(status, {State::ResourceReleased, observed.now, fmt::format("It is not started again: {}.", final_because)});
  }
  return status;
}

Json summary_of(const Observed& observed) {
  if (observed.driver == nullptr) return nullptr;
  Json summary = {{"phase", api::name_of(observed.driver->phase)}};
  if (!observed.driver->reason.empty()) summary["reason"] = observed.driver->reason;
  return summary;
}

}  // namespace

std::string why_no_restart(const Status& status, const Tolerations& tolerations, State state, Time now) {
  const bool failed = state != State::Succeeded;
  const bool by_infrastructure = state == State::SchedulingFailure || state == State::DriverStartTimedOut ||
                                 state == State::ExecutorsStartTimedOut;
  if (tolerations.restart == RestartPolicy::Never) return "restartPolicy is Never";
  if (tolerations.restart == RestartPolicy::OnFailure && !failed) return "restartPolicy is OnFailure";
  if (tolerations.restart == RestartPolicy::OnInfrastructureFailure && !by_infrastructure)
    return "restartPolicy is OnInfrastructureFailure";

  const Attempt next = next_attempt(status, tolerations, state, now);
  if (next.restarts > tolerations.max_restarts)
    return fmt::format("its {} restarts (maxRestartAttempts) are spent", tolerations.max_restarts);
  if (state == State::SchedulingFailure && tolerations.max_scheduling_failures) {
    return next.scheduling_failures > *tolerations.max_scheduling_failures ? "maxRestartOnSchedulingFailure is spent"
                                                                           : "";
  }
  return failed && tolerations.max_failures && next.failures > *tolerations.max_failures
             ? "maxRestartOnFailure is spent"
             : "";
}

Status advance(Status status, const Tolerations& tolerations, const Observed& observed) {
  if (status.history.empty()) append(status, {State::Submitted, observed.now, "The application was created."});
  const State state = status.current().state;
  if (is_stopping(state)) return after_stop(std::move(status), tolerations, observed);
  if (is_terminal(state)) {
    const bool released = state == State::TerminatedWithoutReleaseResources && observed.driver == nullptr &&
                          releases_driver(status, tolerations, observed.now);
    if (released) append(status, {State::ResourceReleased, observed.now, "The time for keeping its pods is over."});
    return status;
  }
  if (awaits_driver(state)) {
    if (observed.driver == nullptr) return status;
    append(status, {State::DriverRequested, observed.now, "The driver pod was created."});
  }
  for (auto move = while_driver_lives(status, tolerations, observed); move && move->state != status.current().state;
       move = while_driver_lives(status, tolerations, observed)) {
    append(status,
           {move->state, observed.now, move->message, is_stopping(move->state) ? summary_of(observed) : Json()});
    if (is_stopping(move->state)) break;
  }
  return status;
}

Status restarted(Status status, Time now) {
  if (status.history.empty() || is_terminal(status.current().state)) return status;
  Attempt attempt = status.attempt;
  ++attempt.id;
  return begin_attempt(std::move(status), attempt, rollout_message, now);
}

Status unschedulable(Status status, const std::string& cause, Time now) {
  if (!status.history.empty() && awaits_driver(status.current().state))
    append(status, {State::SchedulingFailure, now, cause});
  return status;
}

bool wants_driver(const Status& status, const Tolerations& tolerations, Time now) {
  const Transition& current = status.current();
  if (current.state != State::ScheduledToRestart || current.message == rollout_message)
    return awaits_driver(current.state);
  const Transition* stop = status.last_stop();
  Duration backoff = tolerations.backoff;
  if (stop != nullptr && stop->state != State::Succeeded) backoff = tolerations.failure_backoff.value_or(backoff);
  if (stop != nullptr && stop->state == State::SchedulingFailure)
    backoff = tolerations.scheduling_backoff.value_or(backoff);
  return now - current.time >= backoff;
}

bool releases_driver(const Status& status, const Tolerations& tolerations, Time now) {
  const State state = status.current().state;
  if (state == State::TerminatedWithoutReleaseResources)
    return outlived(status, tolerations.retain_for, now) || outlived(status, tolerations.time_to_live, now);
  return state == State::ResourceReleased || (is_stopping(state) && !retains(status, tolerations));
}

bool has_expired(const Status& status, const Tolerations& tolerations, Time now) {
  return status.current().state == State::ResourceReleased && outlived(status, tolerations.time_to_live, now);
}

}  // namespace sparkops::apache
