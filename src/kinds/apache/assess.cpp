#include "kinds/apache/assess.hpp"

#include <algorithm>

#include "kinds/apache/attempt_objects.hpp"
#include "kinds/apache/drift.hpp"
#include "kinds/apache/validation.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/kinds/spark/drift.hpp"
#include "sparkops/kinds/spark/server.hpp"

namespace sparkops::apache {
namespace {

/// Goes by the main class that the driver was started with, since the spec may have been edited.
bool runs_a_job(const api::Pod& driver) {
  const Json spec = driver.spec.unpack();
  return std::ranges::none_of(json::list(spec, "containers"), [](const Json& container) {
    const std::vector<std::string> arguments = json::strings(container, "args");
    const auto option = std::ranges::find(arguments, "--class");
    return arguments.end() - option >= 2 && purpose_of(option[1]) != Purpose::Batch;
  });
}

const api::Pod* driver_of(const Spec& spec, const model::Snapshot& snapshot, const Status& status) {
  const std::string id = spec.app_id(status.attempt.id);
  const bool awaited = status.history.empty() || awaits_driver(status.current().state);
  const api::Pod* found = nullptr;
  for (const api::Pod& pod : snapshot.pods) {
    if (!is_driver(pod)) continue;
    // With a fixed spark.app.id, only its age tells the last attempt's driver from this one's.
    const bool outdated = awaited && status.attempt.id > 0 && spec.conf.contains("spark.app.id") &&
                          pod.meta.created < std::chrono::floor<std::chrono::seconds>(status.current().time);
    if (pod.meta.label(app_id_label) == id && !outdated) return &pod;
    if (!awaited) found = &pod;  // spark.app.id may have been edited since it started.
  }
  return found;
}

model::Lifecycle lifecycle_of(const Status& status) {
  const Transition& current = status.current();
  const bool stopped = is_stopping(current.state) || is_terminal(current.state);
  const Transition* stop = stopped ? status.last_stop() : nullptr;
  model::Lifecycle lifecycle{.state = std::string(name_of(current.state)),
                             .message = (stop != nullptr ? *stop : current).reason(),
                             .attempt = static_cast<int>(status.attempt.id),
                             .ended = is_terminal(current.state)};
  // While it waits to try again, the operator says nothing of why.
  if (current.state == State::ScheduledToRestart && current.message.empty() && status.last_stop() != nullptr)
    lifecycle.message = status.last_stop()->reason();
  if (is_running(current.state)) lifecycle.progress = model::Progress::Running;
  if (stopped)
    lifecycle.progress =
        stop != nullptr && stop->state == State::Succeeded ? model::Progress::Succeeded : model::Progress::Failed;
  for (const History* history : {&status.previous_history, &status.history}) {
    for (const auto& [key, entry] : *history)
      lifecycle.transitions.push_back({std::string(name_of(entry.state)), entry.time, entry.reason()});
  }
  return lifecycle;
}

/// Deleting the driver ends the application, unless the operator's restart policy brings it back.
std::optional<model::Refusal> check_operator_restarts(const Spec& spec, const Status& status, Time now) {
  // A driver that is told to stop may exit with 0 or with 143, so the policy must restart after success and failure.
  std::string cause = why_no_restart(status, spec.tolerations, State::Succeeded, now);
  if (cause.empty()) cause = why_no_restart(status, spec.tolerations, State::Failed, now);
  if (cause.empty()) return std::nullopt;
  Json restart = {{"restartPolicy", "Always"},
                  {"maxRestartAttempts", std::max(spec.tolerations.max_restarts, status.attempt.restarts + 3)}};
  if (spec.tolerations.max_failures)
    restart["maxRestartOnFailure"] = std::max(*spec.tolerations.max_failures, status.attempt.failures + 3);
  const Json patch = {{"spec", {{"applicationTolerations", {{"restartConfig", restart}}}}}};
  return model::Refusal{"deleting the driver would end the application for good, because " + cause,
                        fmt::format("Allow a restart first: kubectl patch {} {} -n {} --type merge -p {}",
                                    type.resource(), spec.name, spec.ns, text::shell_quote(json::dump(patch)))};
}

void work_beside_operator(const Spec& spec, const model::Snapshot& snapshot, const Position& position,
                          model::Assessment& assessment) {
  const auto drivers =
      std::ranges::count_if(snapshot.pods, [](const api::Pod& pod) { return is_driver(pod) && pod.active(); });
  assessment.cannot_replace_server = check_operator_restarts(spec, position.status, snapshot.now);
  if (drivers > 1)
    assessment.cannot_replace_server = {"the application has two drivers",
                                        "Wait for the operator to remove the old one."};
  if (!assessment.lifecycle->ended) assessment.objection = find_broken_rule(spec);
  if (const auto files = files_to_upload(spec); !files.empty() && !assessment.objection)
    assessment.restart_warnings.push_back("the application ends for good unless the operator's own pod has " +
                                          text::join(files));
  if (spark::setting(spec.conf, "spark.app.name", spec.name) != spec.name)
    spark::warn_of_overrides({{"spark.app.name", ""}}, {}, assessment.notes);
  // The operator's status can lag by two minutes.
  assessment.operator_delay =
      std::max(spec.tolerations.backoff, spec.tolerations.failure_backoff.value_or(Duration())) +
      std::chrono::minutes(2);
}

void act_as_operator(const Spec& spec, const model::Snapshot& snapshot, const Position& position,
                     const model::Desired& desired, model::Assessment& assessment) {
  const Status& status = position.status;
  if (status != position.stored) assessment.status = encode_status(status);
  model::PodSet& drivers = assessment.sets.front();
  for (model::Member& member : drivers.members) {
    if (member.pod != position.driver) {
      member.surplus = "it is the driver of an earlier attempt";
    } else if (releases_driver(status, spec.tolerations, snapshot.now)) {
      member.surplus = fmt::format("the attempt is over ({})", name_of(status.current().state));
    }
  }
  if (position.driver == nullptr && wants_driver(status, spec.tolerations, snapshot.now))
    drivers.missing = model::MissingPods::one(desired.pods.front().pod);
  const bool stopped = is_stopping(status.current().state) || is_terminal(status.current().state);
  if (position.driver != nullptr && position.driver->active() && !stopped)
    add_attempt_objects(spec, snapshot, desired, *position.driver, assessment);
  if (snapshot.stored && has_expired(status, spec.tolerations, snapshot.now)) {
    assessment.steps.push_back(
        model::delete_step(*snapshot.stored, model::Part::Spec, "ttlAfterStopMillis has passed"));
  }
}

}  // namespace

Position position_of(const Spec& spec, const model::Snapshot& snapshot) {
  Position position{.stored = decode_status(json::member(snapshot.wanted.body, "status"))};
  position.status = position.stored;
  position.driver = driver_of(spec, snapshot, position.stored);
  if (snapshot.mode == model::OperatorMode::Present) {
    if (position.status.history.empty()) position.status.history[0] = {State::Submitted, snapshot.wanted.meta.created};
    return position;
  }
  const auto executors = std::ranges::count_if(
      snapshot.pods, [](const api::Pod& pod) { return !is_driver(pod) && pod.active() && pod.ready; });
  position.status = advance(position.stored, spec.tolerations,
                            {position.driver, spec.container_name(), static_cast<int>(executors), snapshot.now});
  return position;
}

model::Assessment assess(const Spec& spec, const model::Snapshot& snapshot, const Position& position,
                         const model::Desired& desired) {
  model::Assessment assessment{.sets = {compare_drivers(spec, snapshot, desired, position.status.attempt.id),
                                        spark::executor_set(snapshot, desired.pods.back(), spec.conf)},
                               .lifecycle = lifecycle_of(position.status)};
  // Both the settings and the executor template are kept with the attempt, and compared on the driver.
  assessment.sets.back().told_by_server = position.driver != nullptr && live_settings(snapshot, *position.driver);
  const bool ended = assessment.lifecycle->ended;
  const bool is_job = spec.purpose == Purpose::Batch || (position.driver != nullptr && runs_a_job(*position.driver));
  if (is_job || ended) assessment.type = model::WorkloadType::Job;
  if (ended && !is_job)
    assessment.notes.push_back(
        model::warning("the server has ended for good, and ignores edits; delete it and create it again to start it"));
  assessment.restart_warnings = {spec.purpose == Purpose::ConnectServer ? spark::sessions_end
                                                                        : "every client of the server is disconnected"};
  if (snapshot.mode == model::OperatorMode::Present) {
    work_beside_operator(spec, snapshot, position, assessment);
  } else {
    act_as_operator(spec, snapshot, position, desired, assessment);
  }
  return assessment;
}

}  // namespace sparkops::apache
