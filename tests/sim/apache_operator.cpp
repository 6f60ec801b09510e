// Follows the reconcile steps of apache/spark-kubernetes-operator 1.0.0, and shares no logic with kinds/apache.
#include <algorithm>

#include "sim/operators.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::sim {
namespace {

constexpr const char* java_client = "fabric8-kubernetes-client";

class Application {
 public:
  Application(World& world, const Object& seen)
      : world_(world), spec_(seen->body["spec"]), status_(json::member(world.resource()->body, "status")) {}

  RequeueAfter reconcile() {
    const Object resource = world_.resource();
    if (!resource->body["metadata"].contains("finalizers"))
      world_.store.patch(resource, {{"metadata", {{"finalizers", {"sparkapplications.spark.apache.org/finalizer"}}}}},
                         java_client);
    const std::string state = json::text(status_, "currentState.currentStateSummary");
    if (state.empty()) {
      enter("Submitted");
    } else if (text::is_one_of(state, {"Submitted", "ScheduledToRestart"})) {
      if (const Duration left = backoff_left(); state != "Submitted" && left > 0s) return left;
      request_driver();
    } else if (text::is_one_of(state, {"Failed", "SchedulingFailure"})) {
      clean_up(state);
    } else if (state != "ResourceReleased") {
      observe_driver(state);
    }
    return std::nullopt;
  }

 private:
  [[nodiscard]] const Json& restarts() const { return json::at(spec_, "applicationTolerations.restartConfig"); }
  [[nodiscard]] std::int64_t counter(const std::string& name) const {
    return json::integer(status_, "currentAttemptSummary.attemptInfo." + name).value_or(0);
  }

  [[nodiscard]] Duration backoff_left() const {
    const Time entered = parse_time(json::text(status_, "currentState.lastTransitionTime")).value();
    const Duration backoff(json::integer(restarts(), "restartBackoffMillis").value_or(30'000));
    return std::chrono::ceil<Duration>(entered + backoff - world_.timeline.now());
  }

  [[nodiscard]] Object driver() const {
    const std::string id = world_.resource()->name + "-" + std::to_string(counter("id"));
    return world_.store.now().get("pods", id + "-driver");
  }

  /// Spark's builder of the driver's pod throws for these settings.
  [[nodiscard]] bool cannot_be_built() const {
    const Json& conf = spec_["sparkConf"];
    return conf.contains("spark.driver.host") || conf.contains("spark.driver.bindAddress") ||
           json::text(json::member(conf, "spark.jars")).starts_with('/');
  }

  void request_driver() {
    if (cannot_be_built())
      return enter("SchedulingFailure",
                   "Failed to request driver from scheduler backend. StackTrace: java.lang.IllegalArgumentException: "
                   "requirement failed: the driver's address is managed\n\tat scala.Predef$.require(Predef.scala:337)");
    Version wanted = *world_.resource();
    wanted.body["spec"] = spec_;
    wanted.text = json::dump(wanted.body);
    const model::Desired& blueprint = blueprint_of(world_, wanted);
    const Object pod = driver() ? driver() : create_pod(world_, blueprint.pods.front().pod, wanted, java_client);
    if (!pod) return enter("SchedulingFailure", "Failed to request driver from scheduler backend.");
    create_objects(world_, blueprint, *pod, java_client);
    enter("DriverRequested");
  }

  void observe_driver(const std::string& state) {
    const Object pod = driver();
    if (!pod || json::text(pod->body, "status.phase") == "Failed")
      return enter("Failed", "The driver is gone or failed.");
    if (state == "DriverRequested" && is_ready(*pod)) enter("DriverReady");
    if (state == "DriverReady") enter("RunningHealthy");
  }

  void clean_up(const std::string& state) {
    if (state == "SchedulingFailure" && cannot_be_built())
      return enter("ResourceReleased", "Cannot build Spark spec for given application.");
    if (const Object pod = driver()) world_.store.remove(pod);
    if (!text::is_one_of(json::text(restarts(), "restartPolicy"), {"Always", "OnFailure"}) ||
        counter("restartCounter") >= json::integer(restarts(), "maxRestartAttempts").value_or(3))
      return enter("ResourceReleased");
    const Json next = {{"id", counter("id") + 1}, {"restartCounter", counter("restartCounter") + 1}};
    first_key_ = next_key();
    status_["previousAttemptSummary"] = {{"attemptInfo", json::at(status_, "currentAttemptSummary.attemptInfo")},
                                         {"stateTransitionHistory", status_["stateTransitionHistory"]}};
    status_["stateTransitionHistory"] = Json::object();
    status_["currentAttemptSummary"]["attemptInfo"] = next;
    enter("ScheduledToRestart");
  }

  [[nodiscard]] std::int64_t next_key() const {
    std::int64_t key = first_key_;
    for (const auto& [used, entry] : json::fields(status_, "stateTransitionHistory"))
      key = std::max(key, text::to_integer(used).value() + 1);
    return key;
  }

  void enter(const std::string& state, const std::string& message = {}) {
    Json entry = {{"currentStateSummary", state}, {"lastTransitionTime", format_micro_time(world_.timeline.now())}};
    if (!message.empty()) entry["message"] = message;
    const std::string key = std::to_string(next_key());
    status_["stateTransitionHistory"][key] = status_["currentState"] = entry;
    Json body = world_.resource()->body;
    body["status"] = status_;
    world_.store.write("sparkapplications", std::move(body), java_client);
  }

  World& world_;
  const Json& spec_;
  Json status_;
  std::int64_t first_key_ = 0;
};

}  // namespace

RequeueAfter reconcile_apache_application(World& world, const Object& seen) {
  return Application(world, seen).reconcile();
}

}  // namespace sparkops::sim
