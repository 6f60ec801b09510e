#include "kinds/connect/stand_in.hpp"

#include "kinds/connect/drift.hpp"
#include "kinds/connect/render.hpp"
#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/manifest/yaml.hpp"
#include "sparkops/model/builders.hpp"

namespace sparkops::connect {
namespace {

/// The ConfigMap has the old template until the spec is stored, so the stand-in carries its own.
void carry_executor_template(const Spec& spec, Json& pod) {
  const std::string annotation = std::string(api::keys::prefix) + "executor-template";
  pod["metadata"]["annotations"][annotation] = manifest::to_yaml(spec.executor.pod_template);
  const Json item = {{"path", template_file},
                     {"fieldRef", {{"fieldPath", fmt::format("metadata.annotations['{}']", annotation)}}}};
  model::remove_named(pod["spec"], "volumes", template_volume);
  pod["spec"]["volumes"].push_back({{"name", template_volume}, {"downwardAPI", {{"items", Json::array({item})}}}});
}

}  // namespace

Json stand_in_pod(const Spec& spec, const model::Snapshot& snapshot) {
  constexpr std::size_t longest_prefix = 47;  // Of an executor's name, in Spark 3.
  const std::string name = api::fitted_name(spec.name + "-stand-in", longest_prefix);
  spark::Conf settings = server_settings(spec);
  settings["spark.kubernetes.driver.pod.name"] = settings["spark.kubernetes.executor.podNamePrefix"] = name;
  settings[fmt::format("spark.kubernetes.executor.label.{}", api::keys::stand_in)] = "executor";
  // Two applications of one id would share an event log, and take each other's executors.
  if (settings.contains("spark.app.id")) settings["spark.app.id"] += "-stand-in";

  Json pod = server_pod(spec, snapshot.resource, settings);
  pod["metadata"]["name"] = name;
  pod["metadata"]["labels"].update({{role_label, stand_in_role}, {api::keys::stand_in, "server"}});
  carry_executor_template(spec, pod);
  const Json& asked = model::main_container(spec.server.pod_template, spark::driver_container);
  for (const char* probe : {"startupProbe", "readinessProbe"}) {
    // As patient as the operator's, and quicker to notice.
    Json& usual = model::main_container(pod, spark::driver_container)[probe];
    if (!asked.contains(probe))
      usual.update({{"periodSeconds", 2}, {"failureThreshold", 5 * usual.value("failureThreshold", 3)}});
  }
  // An operator may have a default of its own.
  if (const api::Pod* server = active_server(snapshot);
      server != nullptr && snapshot.mode == model::OperatorMode::Present)
    pod["spec"].emplace("serviceAccountName", json::text(server->spec.unpack(), "serviceAccountName"));
  return pod;
}

const std::string& serving_role(const model::Snapshot& snapshot) {
  return snapshot.stand_in.serving() != nullptr ? stand_in_role : server_role;
}

}  // namespace sparkops::connect
