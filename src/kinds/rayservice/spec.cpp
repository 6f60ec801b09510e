#include "kinds/rayservice/spec.hpp"

#include "sparkops/base/error.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/manifest/yaml.hpp"

namespace sparkops::rayservice {
namespace {

std::set<std::string> application_names(const model::Fields& top) {
  Json config;
  try {
    config = manifest::parse_value(top.text("serveConfigV2"), "serveConfigV2");
  } catch (const Error& error) {
    top.deny("serveConfigV2", "is " + error.cause(),
             "KubeRay would stop reconciling the service, and report that only in an Event.");
  }
  std::set<std::string> names;
  for (const Json& application : json::list(config, "applications"))
    names.insert(application.contains("name") ? json::text(application, "name") : "default");
  return names;
}

void check_rules(const model::Fields& top, const std::string& strategy) {
  if (!json::text(top.raw("rayClusterConfig"), "headGroupSpec.headService.metadata.name").empty())
    top.object("rayClusterConfig", "")
        .reject("headGroupSpec", "names its headService, which KubeRay does not accept in a RayService",
                "Remove that name.");
  if (json::integer(top.raw("rayClusterDeletionDelaySeconds")).value_or(0) < 0)
    top.reject("rayClusterDeletionDelaySeconds", "must not be negative");
  if (strategy != "NewClusterWithIncrementalUpgrade") return;
  const model::Fields upgrade = top.object("upgradeStrategy", "");
  const model::Fields options = upgrade.object("clusterUpgradeOptions", "");
  if (json::boolean(top.raw("rayClusterConfig"), "enableInTreeAutoscaling") != true)
    upgrade.reject("type", "needs the autoscaler", "Set spec.rayClusterConfig.enableInTreeAutoscaling.");
  if (!options.present()) return upgrade.reject("clusterUpgradeOptions", "is required for " + strategy);
  const std::int64_t surge = options.integer("maxSurgePercent").value_or(100);
  if (surge > 100) options.reject("maxSurgePercent", "must be at most 100");
  if (options.integer("stepSizePercent") > surge) options.reject("stepSizePercent", "must be at most maxSurgePercent");
  if (options.integer("intervalSeconds") == 0) options.reject("intervalSeconds", "must be above 0");
}

ClusterStatus decode_cluster(const Json& status) {
  ClusterStatus cluster{json::text(status, "rayClusterName")};
  for (const auto& [name, application] : json::fields(status, "applicationStatuses")) {
    std::string message = json::text(application, "message");
    for (const auto& [deployment, state] : json::fields(application, "serveDeploymentStatuses")) {
      if (!json::text(state, "message").empty()) message = json::text(state, "message");
    }
    cluster.applications[name] = {json::text(application, "status"), text::without_colours(message)};
  }
  return cluster;
}

}  // namespace

Spec decode_spec(const Json& given) {
  Spec spec;
  const model::Fields top(
      given, "spec",
      "rayClusterConfig serveConfigV2 serveService upgradeStrategy suspend managedBy excludeHeadPodFromServeSvc "
      "rayClusterDeletionDelaySeconds serviceUnhealthySecondThreshold deploymentUnhealthySecondThreshold",
      spec.fields);
  spec.applications = application_names(top);
  spec.strategy = top.object("upgradeStrategy", "type clusterUpgradeOptions")
                      .choice("type", {"NewCluster", "NewClusterWithIncrementalUpgrade", "None"});
  check_rules(top, spec.strategy);
  spec.suspended = top.flag("suspend").value_or(false);
  if (top.text("managedBy") != "ray.io/kuberay-operator") spec.managed_by = top.text("managedBy");
  return spec;
}

Status decode_status(const api::Object& resource) {
  const Json& given = json::member(resource.body, "status");
  Status status{.active = decode_cluster(json::member(given, "activeServiceStatus")),
                .pending = decode_cluster(json::member(given, "pendingServiceStatus")),
                .is_current = json::integer(given, "observedGeneration") == resource.meta.generation,
                .updated = parse_time(json::text(given, "lastUpdateTime")).value_or(Time())};
  for (const Json& condition : json::list(given, "conditions")) {
    if (json::text(condition, "type") == "Suspended") status.is_suspended = json::text(condition, "status") == "True";
    // That reason stays until the service first serves. A spec that fails validation is never marked as observed.
    const bool is_invalid =
        json::text(condition, "reason") == "ValidationFailed" && !status.is_current &&
        json::integer(condition, "observedGeneration").value_or(resource.meta.generation) == resource.meta.generation;
    if (json::text(condition, "type") == "Ready" &&
        (is_invalid || json::text(condition, "reason") == "InitializingTimeout"))
      status.objection = json::text(condition, "message");
  }
  return status;
}

}  // namespace sparkops::rayservice
