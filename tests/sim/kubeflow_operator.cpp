// Kubeflow's operator for a SparkApplication with no restart policy.
#include "sim/operators.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::sim {
namespace {

class KubeflowApplication {
 public:
  KubeflowApplication(World& world, const Object& seen)
      : world_(world), application_(seen), driver_(world.store.now().get("pods", seen->name + "-driver")) {}

  void reconcile() {
    const Json& status = json::member(world_.resource()->body, "status");
    const std::string state = json::text(status, "applicationState.state");
    if (state.empty() || (state == "PENDING_RERUN" && !driver_)) return submit();
    if (json::integer(status, seen_generation) != generation_of(*application_)) return enter("INVALIDATING");
    if (state == "INVALIDATING") {
      if (driver_) world_.store.remove(driver_);
      return enter("PENDING_RERUN");
    }
    if (!text::is_one_of(state, {"SUBMITTED", "RUNNING"})) return;
    const std::string phase = driver_ ? json::text(driver_->body, "status.phase") : "Failed";
    if (phase == "Running") enter("RUNNING");
    if (phase == "Succeeded") enter("COMPLETED");
    if (phase == "Failed") enter("FAILED");
  }

 private:
  static constexpr const char* manager = "spark-operator";
  /// The real operator has no such field: it compares the two sides of a watch event.
  static constexpr const char* seen_generation = "seenGeneration";

  void submit() {
    Json driver = blueprint_of(world_, *application_).pods.front().pod;
    driver["metadata"]["name"] = application_->name + "-driver";
    driver["metadata"]["labels"].update(
        {{world_.kind.info().name_label, application_->name}, {"spark-role", "driver"}});
    const bool is_submitted =
        !world_.conditions.fails_submission && create_pod(world_, std::move(driver), *application_, manager);
    enter(is_submitted ? "SUBMITTED" : "FAILED",
          {{"submissionID", fmt::format("submission-{}", world_.store.now().version)}});
  }

  void enter(const std::string& state, Json status = Json::object()) {
    status["applicationState"]["state"] = state;
    status[seen_generation] = generation_of(*application_);
    world_.store.patch(application_, {{"status", std::move(status)}}, manager);
  }

  World& world_;
  Object application_;
  Object driver_;
};

}  // namespace

RequeueAfter reconcile_kubeflow_application(World& world, const Object& seen) {
  KubeflowApplication(world, seen).reconcile();
  return std::nullopt;
}

}  // namespace sparkops::sim
