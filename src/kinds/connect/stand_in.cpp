#include "kinds/connect/stand_in.hpp"

#include "kinds/connect/drift.hpp"
#include "kinds/connect/render.hpp"
#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/kinds/spark/trial.hpp"
#include "sparkops/model/builders.hpp"

namespace sparkops::connect {
namespace {

/// A server as the real one's creator would make it. The ConfigMap has the old template until the spec is stored.
Json second_server(const Spec& spec, const model::Snapshot& snapshot, const spark::Conf& settings,
                   const Json& executor_template) {
  Json pod = server_pod(spec, snapshot.wanted, settings);
  spark::carry_executor_template(executor_template, template_volume, template_file, pod);
  // The operator may have a default service account, which only the live server shows.
  if (const api::Pod* server = active_server(snapshot);
      server != nullptr && snapshot.mode == model::OperatorMode::Present)
    pod["spec"].emplace("serviceAccountName", json::text(server->spec.unpack(), "serviceAccountName"));
  return pod;
}

}  // namespace

Json trial_server(const Spec& spec, const model::Snapshot& snapshot) {
  spark::Conf real = start_settings(spec, snapshot.wanted, snapshot.mode);
  for (const std::string& label : {name_label, launched_label}) real.erase("spark.kubernetes.executor.label." + label);
  real.erase("spark.master");  // The command's own --master outweighs it.
  spark::Conf settings = spark::trial_settings(real, snapshot);
  settings.merge(real);
  Json pod = second_server(spec, snapshot, settings, spark::without_priority(spec.executor.pod_template));
  spark::add_trial_variables(model::main_container(pod, spark::driver_container));
  return pod;
}

Json stand_in_pod(const Spec& spec, const model::Snapshot& snapshot) {
  spark::Conf settings = start_settings(spec, snapshot.wanted, snapshot.mode);
  settings["spark.kubernetes.driver.pod.name"] = settings["spark.kubernetes.executor.podNamePrefix"] =
      "$(SPARKOPS_POD_NAME)";
  settings[fmt::format("spark.kubernetes.executor.label.{}", api::keys::stand_in)] = "executor";
  // Two applications of one id would share an event log, and take each other's executors.
  if (settings.contains("spark.app.id")) settings["spark.app.id"] = "$(SPARKOPS_POD_NAME)";

  // A second server preempts nobody.
  Json pod = spark::without_priority(
      second_server(spec, snapshot, settings, spark::without_priority(spec.executor.pod_template)));
  model::add_field_env(model::main_container(pod, spark::driver_container), "SPARKOPS_POD_NAME", "metadata.name");
  pod["metadata"].erase("name");
  pod["metadata"]["generateName"] = "stand-in-";
  pod["metadata"]["labels"].update({{role_label, stand_in_role}, {api::keys::stand_in, "server"}});
  const Json& asked = model::main_container(spec.server.pod_template, spark::driver_container);
  for (const char* probe : {"startupProbe", "readinessProbe"}) {
    // The same total time as the operator's probes allow, but probed five times as often.
    Json& usual = model::main_container(pod, spark::driver_container)[probe];
    if (!asked.contains(probe))
      usual.update({{"periodSeconds", 2}, {"failureThreshold", 5 * usual.value("failureThreshold", 3)}});
  }
  return pod;
}

const std::string& serving_role(const model::Snapshot& snapshot) {
  return snapshot.serving_stand_in() != nullptr ? stand_in_role : server_role;
}

}  // namespace sparkops::connect
