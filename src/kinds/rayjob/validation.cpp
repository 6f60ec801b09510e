#include "kinds/rayjob/validation.hpp"

#include "sparkops/base/error.hpp"
#include "sparkops/manifest/yaml.hpp"

namespace sparkops::rayjob {
namespace {

void check_runtime_env(const model::Fields& top) {
  try {
    const Json value = manifest::parse_value(top.text("runtimeEnvYAML"), "runtimeEnvYAML");
    if (!value.is_object() && !value.is_null()) top.reject("runtimeEnvYAML", "must be a YAML map");
  } catch (const Error& error) {
    top.reject("runtimeEnvYAML", "is " + error.cause());
  }
}

}  // namespace

bool borrows_cluster(const Json& spec) {
  return !json::fields(spec, "clusterSelector").empty();
}

void check_rules(const Json& spec, model::FieldReport& report) {
  const model::Fields top(spec, "spec", "", report);
  const auto reject_if = [&](bool is_broken, const char* field, const char* cause) {
    if (is_broken) top.reject(field, cause, "KubeRay would fail the job.");
  };
  const auto is_below = [&](const char* field, int least) {
    return json::integer(spec, field).value_or(least) < least;
  };
  const bool borrows = borrows_cluster(spec);
  const bool shuts_down = top.flag("shutdownAfterJobFinishes").value_or(false);
  const bool is_suspended = top.flag("suspend").value_or(false);
  const bool is_sidecar = top.text("submissionMode") == "SidecarMode";
  const bool retries = json::integer(spec, "backoffLimit") > 0;
  const std::string restart_policy = json::text(spec, "rayClusterSpec.headGroupSpec.template.spec.restartPolicy");

  reject_if(is_suspended && !shuts_down, "suspend", "needs shutdownAfterJobFinishes");
  reject_if(is_suspended && borrows, "suspend", "cannot go with clusterSelector");
  reject_if(json::integer(spec, "ttlSecondsAfterFinished") > 0 && !shuts_down, "ttlSecondsAfterFinished",
            "needs shutdownAfterJobFinishes");
  reject_if(!json::list(spec, "deletionStrategy.deletionRules").empty() && shuts_down, "deletionStrategy",
            "has deletionRules, which cannot go with shutdownAfterJobFinishes");
  reject_if(borrows && json::text(json::member(top.raw("clusterSelector"), "ray.io/cluster")).empty(),
            "clusterSelector", "must name a cluster under ray.io/cluster");
  reject_if(borrows && is_sidecar, "clusterSelector", "cannot go with SidecarMode");
  reject_if(retries && (borrows || top.text("submissionMode") == "InteractiveMode"), "backoffLimit",
            "cannot go with clusterSelector or InteractiveMode");
  for (const char* field : {"submitterPodTemplate", "submitterConfig"})
    reject_if(is_sidecar && top.has(field), field, "cannot go with SidecarMode");
  reject_if(is_sidecar && !restart_policy.empty() && restart_policy != "Never", "submissionMode",
            "is SidecarMode, which needs the head's restartPolicy to be Never");
  for (const char* field : {"ttlSecondsAfterFinished", "backoffLimit"})
    reject_if(is_below(field, 0), field, "must not be negative");
  for (const char* field : {"activeDeadlineSeconds", "preRunningDeadlineSeconds"})
    reject_if(is_below(field, 1), field, "must be above 0");
  check_runtime_env(top);
}

}  // namespace sparkops::rayjob
