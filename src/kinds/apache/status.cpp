#include "kinds/apache/status.hpp"

#include <algorithm>
#include <array>

#include "sparkops/base/error.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::apache {
namespace {

constexpr std::array<std::string_view, 18> state_names{"Submitted",
                                                       "ScheduledToRestart",
                                                       "DriverRequested",
                                                       "DriverStarted",
                                                       "DriverReady",
                                                       "InitializedBelowThresholdExecutors",
                                                       "RunningHealthy",
                                                       "RunningWithPartialCapacity",
                                                       "RunningWithBelowThresholdExecutors",
                                                       "DriverStartTimedOut",
                                                       "ExecutorsStartTimedOut",
                                                       "DriverReadyTimedOut",
                                                       "Succeeded",
                                                       "Failed",
                                                       "SchedulingFailure",
                                                       "DriverEvicted",
                                                       "ResourceReleased",
                                                       "TerminatedWithoutReleaseResources"};

Transition decode_transition(const Json& entry) {
  const std::string name = json::text(entry, "currentStateSummary");
  const auto found = std::ranges::find(state_names, name);
  if (found == state_names.end())
    throw Error(Fault::Input, "", "status.currentState: \"" + name + "\" is not a state that this release knows",
                "Upgrade the plugin.");
  return {static_cast<State>(found - state_names.begin()),
          parse_time(json::text(entry, "lastTransitionTime")).value_or(Time()), json::text(entry, "message"),
          json::at(entry, "lastObservedDriverStatus")};
}

History decode_history(const Json& entries) {
  History history;
  for (const auto& [key, entry] : json::fields(entries))
    history[text::to_integer(key).value_or(0)] = decode_transition(entry);
  return history;
}

Attempt decode_attempt(const Json& info) {
  const auto count = [&](const char* key) { return json::integer(info, key).value_or(0); };
  return {count("id"), count("restartCounter"), count("failureRestartCounter"),
          count("schedulingFailureRestartCounter")};
}

Json encode_transition(const Transition& transition) {
  Json entry = {{"currentStateSummary", name_of(transition.state)},
                {"lastTransitionTime", format_micro_time(transition.time)}};
  if (!transition.message.empty()) entry["message"] = transition.message;
  if (!transition.driver_status.is_null()) entry["lastObservedDriverStatus"] = transition.driver_status;
  return entry;
}

Json encode_history(const History& history) {
  Json entries = Json::object();
  for (const auto& [key, transition] : history) entries[std::to_string(key)] = encode_transition(transition);
  return entries;
}

Json encode_attempt(const Attempt& attempt) {
  return {{"id", attempt.id},
          {"restartCounter", attempt.restarts},
          {"failureRestartCounter", attempt.failures},
          {"schedulingFailureRestartCounter", attempt.scheduling_failures}};
}

}  // namespace

std::string_view name_of(State state) {
  return state_names.at(static_cast<std::size_t>(state));
}

const Transition* Status::last_stop() const {
  for (const History* entries : {&history, &previous_history}) {
    const auto found = std::find_if(entries->rbegin(), entries->rend(),
                                    [](const auto& entry) { return is_stopping(entry.second.state); });
    if (found != entries->rend()) return &found->second;
  }
  return nullptr;
}

Status decode_status(const Json& stored) {
  Status status{.history = decode_history(json::at(stored, "stateTransitionHistory")),
                .attempt = decode_attempt(json::at(stored, "currentAttemptSummary.attemptInfo")),
                .previous_history = decode_history(json::at(stored, "previousAttemptSummary.stateTransitionHistory"))};
  if (const Json& info = json::at(stored, "previousAttemptSummary.attemptInfo"); info.is_object())
    status.previous_attempt = decode_attempt(info);
  if (const Json& entry = json::at(stored, "currentState"); entry.is_object()) {
    Transition current = decode_transition(entry);
    if (status.history.empty() || status.current().state != current.state)
      status.history[status.history.empty() ? 0 : status.history.rbegin()->first + 1] = std::move(current);
  }
  return status;
}

Json encode_status(const Status& status) {
  Json stored = {{"currentState", encode_transition(status.current())},
                 {"stateTransitionHistory", encode_history(status.history)},
                 {"currentAttemptSummary", {{"attemptInfo", encode_attempt(status.attempt)}}}};
  if (status.previous_attempt) {
    stored["previousAttemptSummary"] = {{"attemptInfo", encode_attempt(*status.previous_attempt)},
                                        {"stateTransitionHistory", encode_history(status.previous_history)}};
  }
  return stored;
}

}  // namespace sparkops::apache
