#include "sparkops/view/metrics.hpp"

#include "sparkops/base/format.hpp"

namespace sparkops::view {

void Metrics::add_resource(const api::Ref& resource, judge::State state, int stale_pods) {
  const std::scoped_lock lock(mutex_);
  resources_[resource] = {state, stale_pods};
}

void Metrics::add_resource(const judge::Reconciliation& reconciliation) {
  add_resource(reconciliation.plan.resource, judge::standing_of(reconciliation).state,
               static_cast<int>(reconciliation.plan.restarts()));
}

void Metrics::add_rollout(const api::Ref& resource, std::string_view outcome, Duration duration) {
  const std::scoped_lock lock(mutex_);
  durations_[resource] = duration;
  ++outcomes_[std::string(outcome)];
}

void Metrics::add_activity(const Activity& activity) {
  const std::scoped_lock lock(mutex_);
  activities_[activity.resource] = activity;
}

void Metrics::add_requests(const std::string& method, int status, std::size_t count) {
  const std::scoped_lock lock(mutex_);
  requests_[{method, status}] += count;
}

// Kubernetes names need no escaping in a label's value.
std::string Metrics::text(int exit_code) const {
  const std::scoped_lock lock(mutex_);
  std::string out;
  std::string name;
  const auto begin = [&](const char* metric, const char* help) {
    name = metric;
    out += fmt::format("# HELP sparkops_{0} {1}\n# TYPE sparkops_{0} gauge\n", name, help);
  };
  const auto sample = [&](const std::string& labels, auto value) {
    out += fmt::format("sparkops_{}{} {}\n", name, labels.empty() ? "" : "{" + labels + "}", value);
  };
  const auto about = [](const api::Ref& ref) {
    return fmt::format(R"(kind="{}",namespace="{}",name="{}")", ref.type.name(), ref.ns, ref.name);
  };
  const auto seconds = [](Duration duration) { return std::chrono::duration<double>(duration).count(); };

  begin("resource_state", "1 for the state that a resource is in.");
  for (const auto& [ref, seen] : resources_)
    sample(fmt::format(R"({},state="{}")", about(ref), name_of(seen.first)), 1);
  begin("stale_pods", "Pods that a rollout would replace.");
  for (const auto& [ref, seen] : resources_) sample(about(ref), seen.second);
  begin("activity_state", "1 for whether a resource is Busy, Idle, Unknown or Suspended.");
  for (const auto& [ref, activity] : activities_)
    sample(fmt::format(R"({},state="{}")", about(ref), activity.state()), 1);
  begin("idle_seconds", "How long ago an idle resource was last used.");
  for (const auto& [ref, activity] : activities_) {
    if (const auto idle = activity.idle_for()) sample(about(ref), seconds(*idle));
  }
  begin("held_cpu_cores", "The CPU that a resource's pods request on their nodes.");
  for (const auto& [ref, activity] : activities_) sample(about(ref), activity.holds.cpu.to_double());
  begin("held_memory_bytes", "The memory that a resource's pods request on their nodes.");
  for (const auto& [ref, activity] : activities_) sample(about(ref), activity.holds.memory.units());
  begin("held_gpus", "The GPUs that a resource's pods request on their nodes.");
  for (const auto& [ref, activity] : activities_) sample(about(ref), activity.holds.gpus.units());
  begin("rollouts", "Resources in this run, by outcome.");
  for (const auto& [outcome, count] : outcomes_) sample(fmt::format(R"(outcome="{}")", outcome), count);
  begin("rollout_duration_seconds", "How long each resource took.");
  for (const auto& [ref, duration] : durations_) sample(about(ref), seconds(duration));
  begin("api_requests", "Requests to the API server in this run. Code 0 had no answer.");
  for (const auto& [request, count] : requests_)
    sample(fmt::format(R"(method="{}",code="{}")", request.first, request.second), count);
  begin("run_duration_seconds", "How long this run took.");
  sample("", seconds(run_.elapsed()));
  begin("run_exit_code", "The exit code of this run.");
  sample("", exit_code);
  begin("run_timestamp_seconds", "When this run ended.");
  sample("", std::chrono::floor<std::chrono::seconds>(now()).time_since_epoch().count());
  return out;
}

}  // namespace sparkops::view
