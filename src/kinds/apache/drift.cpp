#include "kinds/apache/drift.hpp"

#include <algorithm>

#include "kinds/apache/properties.hpp"
#include "kinds/apache/render.hpp"
#include "kinds/spark/pods.hpp"
#include "sparkops/base/error.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/manifest/yaml.hpp"
#include "sparkops/model/builders.hpp"

namespace sparkops::apache {
namespace {

const api::Object* mounted_map(const model::Snapshot& snapshot, const Json& pod_spec, const std::string& volume) {
  return snapshot.around->find(api::types::config_map,
                               json::text(json::named(json::member(pod_spec, "volumes"), volume), "configMap.name"));
}

/// What the operator or Spark's submission sets, whatever the spec says.
bool is_overwritten(std::string_view key) {
  return text::contains(key, ".label.spark.operator/") || key.ends_with(".podTemplateFile") ||
         text::is_one_of(key, {"spark.app.name", "spark.driver.host", "spark.kubernetes.namespace",
                               "spark.kubernetes.submitInDriver", "spark.kubernetes.resource.type"});
}

/// What they set where the spec does not. A value that is not their default can only have been the user's.
bool is_operators_default(const std::string& key, const std::string& value) {
  static const StringMap defaults{{"spark.authenticate", "true"},
                                  {"spark.io.encryption.enabled", "true"},
                                  {"spark.driver.port", "7078"},
                                  {"spark.driver.blockManager.port", "7079"},
                                  {"spark.kubernetes.driver.annotateExitException", "true"},
                                  {"spark.kubernetes.executor.useDriverPodIP", "true"},
                                  {"spark.kubernetes.executor.deleteOnTermination", "false"}};
  if (defaults.contains(key)) return defaults.at(key) == value;
  if (key == "spark.master") return value.starts_with("k8s://");
  if (key == "spark.kubernetes.memoryOverheadFactor") return value == "0.1" || value == "0.4";
  return key.starts_with("spark.kubernetes.operator.") ||
         text::is_one_of(key, {"spark.app.id", "spark.kubernetes.driver.pod.name", "spark.logConf"});
}

void compare_properties(const Spec& spec, const model::Snapshot& snapshot, const spark::Conf& live,
                        model::Comparison& result) {
  for (const auto& [key, value] : spec.conf) {
    const Json before = live.contains(key) ? Json(live.at(key)) : Json();
    if (before != value && !is_overwritten(key))
      result.certain.push_back(model::change("sparkConf[" + key + "]", before, value));
  }
  for (const auto& [key, value] : live) {
    if (spec.conf.contains(key) || is_overwritten(key) || is_operators_default(key, value) ||
        !snapshot.spec_was_edited())
      continue;
    result.certain.push_back(model::change("sparkConf[" + key + "]", value, nullptr));
  }
}

void compare_executor_template(const Spec& spec, const model::Snapshot& snapshot, const Json& pod_spec,
                               model::Comparison& result) {
  Json mounted;
  if (const api::Object* map = mounted_map(snapshot, pod_spec, template_volume);
      map != nullptr && !json::fields(map->body, "data").empty()) {
    try {
      mounted = manifest::parse_value(json::text(json::at(map->body, "data").front()), map->meta.name);
    } catch (const Error&) {
      return;
    }
  } else if (!json::named(json::member(pod_spec, "volumes"), template_volume).is_null()) {
    return;
  }
  const auto changes = model::changes_between(model::normal_form(mounted), model::normal_form(spec.executor_template),
                                              "executor template");
  result.certain.insert(result.certain.end(), changes.begin(), changes.end());
}

void compare_program(const Spec& spec, const Json& container, model::Comparison& result) {
  std::vector<std::string> arguments = json::strings(container, "args");
  if (const auto mode = std::ranges::find(arguments, "driver"); mode != arguments.end())
    arguments.erase(arguments.begin(), mode + 1);
  if (const auto file = std::ranges::find(arguments, "--properties-file"); arguments.end() - file >= 2)
    arguments.erase(file, file + 2);
  // Spark fills in a class for a Python or R program.
  if (const auto named = std::ranges::find(arguments, "--class");
      arguments.end() - named >= 2 && std::ranges::find(spec.arguments, "--class") == spec.arguments.end()) {
    arguments.erase(named, named + 2);
  }
  if (arguments != spec.arguments) result.certain.push_back(model::change("program", arguments, spec.arguments));
}

void compare_config_maps(const Spec& spec, const model::Snapshot& snapshot, model::Comparison& result) {
  for (const Json& wanted : spec.config_maps) {
    const api::Object* live = snapshot.around->find(api::types::config_map, json::text(wanted, "name"));
    if (live == nullptr) continue;
    const auto changes = model::changes_between(json::at(live->body, "data"), json::at(wanted, "data"),
                                                "configMapSpecs[" + live->meta.name + "]");
    result.certain.insert(result.certain.end(), changes.begin(), changes.end());
  }
}

}  // namespace

std::optional<spark::Conf> live_settings(const model::Snapshot& snapshot, const api::Pod& driver) {
  const api::Object* map = mounted_map(snapshot, driver.spec.unpack(), conf_volume);
  if (map == nullptr) return std::nullopt;
  return parse_properties(json::text(json::member(json::at(map->body, "data"), properties_file)));
}

model::Comparison compare_driver(const Spec& spec, const model::Snapshot& snapshot, const api::Pod& driver) {
  const std::string main = "containers[" + spec.container_name() + "]";
  model::CompareRules rules{.judge_extra = spark::judge_added_by_spark, .spec_was_edited = snapshot.spec_was_edited()};
  // Spark fills {{APP_ID}} into labels and annotations, and the settings that give them are compared anyway.
  rules.skip = [&](std::string_view path) {
    if (!text::starts_with_any(path, {"labels[", "annotations["})) return path == main + ".args";
    const auto [map, key] = text::cut(path.substr(0, path.size() - 1), '[');
    return spec.conf.contains("spark.kubernetes.driver." + map.substr(0, map.size() - 1) + "." + key);
  };
  rules.compare_more = [&](const Json& live_spec, model::Comparison& result) {
    compare_program(spec, json::named(json::member(live_spec, "containers"), spec.container_name()), result);
    compare_executor_template(spec, snapshot, live_spec, result);
  };
  model::Comparison result = model::PodComparer(bare_driver(spec, driver.meta.name), rules).compare(driver);
  if (const auto settings = live_settings(snapshot, driver)) {
    compare_properties(spec, snapshot, *settings, result);
  } else {
    result.doubtful.push_back({properties_file, "unread", "the spec's settings"});
  }
  compare_config_maps(spec, snapshot, result);
  return result;
}

}  // namespace sparkops::apache
