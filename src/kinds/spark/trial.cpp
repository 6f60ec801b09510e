#include "sparkops/kinds/spark/trial.hpp"

#include <algorithm>

#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/manifest/yaml.hpp"
#include "sparkops/model/builders.hpp"

namespace sparkops::spark {

Conf trial_settings(const Conf& conf, const model::Snapshot& snapshot) {
  const bool has_ipv6 =
      std::ranges::any_of(snapshot.pods, [](const api::Pod& pod) { return text::contains(pod.ip, ":"); });
  // A driver that stops deletes whatever has its application's id.
  Conf own{{"spark.app.id", "trial-$(SPARKOPS_POD_UID)"},
           {"spark.driver.host", has_ipv6 ? "[$(SPARKOPS_POD_IP)]" : "$(SPARKOPS_POD_IP)"},
           {"spark.eventLog.enabled", "false"},
           {"spark.driver.log.persistToDfs.enabled", "false"},
           {"spark.sql.catalogImplementation", "in-memory"}};
  if (!has_executors(conf)) return own;
  own.insert({{"spark.kubernetes.driver.pod.name", "$(SPARKOPS_POD_NAME)"},
              {"spark.kubernetes.executor.podNamePrefix", "trial-$(SPARKOPS_POD_UID)"},
              {fmt::format("spark.kubernetes.executor.label.{}", api::keys::trial), "$(SPARKOPS_TRIAL)"},
              {"spark.kubernetes.executor.deleteOnTermination", "false"},  // A crashed executor keeps its log.
              {"spark.executor.instances", "1"}});
  for (const char* bound : {"min", "initial", "max"})
    own[fmt::format("spark.dynamicAllocation.{}Executors", bound)] = "1";
  return own;
}

void add_trial_variables(Json& container) {
  model::add_field_env(container, "SPARKOPS_POD_NAME", "metadata.name");
  model::add_field_env(container, "SPARKOPS_POD_UID", "metadata.uid");
  model::add_field_env(container, "SPARKOPS_POD_IP", "status.podIP");
  model::add_field_env(container, "SPARKOPS_TRIAL", fmt::format("metadata.labels['{}']", api::keys::trial));
}

void carry_executor_template(const Json& pod_template, const std::string& volume, const std::string& file, Json& pod) {
  const std::string annotation = std::string(api::keys::prefix) + "executor-template";
  pod["metadata"]["annotations"][annotation] = manifest::to_yaml(pod_template);
  const Json item = {{"path", file},
                     {"fieldRef", {{"fieldPath", fmt::format("metadata.annotations['{}']", annotation)}}}};
  model::remove_named(pod["spec"], "volumes", volume);
  pod["spec"]["volumes"].push_back({{"name", volume}, {"downwardAPI", {{"items", Json::array({item})}}}});
}

Json without_priority(Json pod_template) {
  for (const char* path : {"spec.priorityClassName", "spec.priority", "spec.preemptionPolicy"})
    json::erase(pod_template, path);
  return pod_template;
}

std::vector<model::ImageTrial> image_trials(const model::Desired& desired) {
  std::vector<model::ImageTrial> trials;
  for (const model::PodTemplate& pods : desired.pods) {
    if (pods.image().empty()) continue;
    trials.push_back(model::image_trial(
        pods, pods.image(), {"sh", "-c", R"(exec "${SPARK_HOME:-/opt/spark}/bin/spark-submit" --version)"}));
  }
  return trials;
}

}  // namespace sparkops::spark
