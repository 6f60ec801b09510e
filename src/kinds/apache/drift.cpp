#include "kinds/apache/drift.hpp"

#include <algorithm>

#include "kinds/apache/attempt_objects.hpp"
#include "kinds/apache/render.hpp"
#include "sparkops/base/error.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/drift/meaning.hpp"
#include "sparkops/kinds/spark/drift.hpp"
#include "sparkops/kinds/spark/properties.hpp"
#include "sparkops/manifest/yaml.hpp"
#include "sparkops/model/builders.hpp"

namespace sparkops::apache {
namespace {

using model::Cause;

const api::Object* mounted_map(const model::Snapshot& snapshot, const Json& pod_spec, const std::string& volume) {
  return snapshot.related->find(api::types::config_map,
                                json::text(json::named(json::member(pod_spec, "volumes"), volume), "configMap.name"));
}

/// What the operator or Spark's submission sets, whatever the spec says.
bool is_overwritten(const Spec& spec, std::string_view key, bool by_us) {
  if (key == "spark.app.name") return !by_us;
  if (key == "spark.kubernetes.driver.podTemplateFile") return !spec.driver_template.is_null();
  if (key == "spark.kubernetes.executor.podTemplateFile") return true;  // The templates themselves are compared.
  return text::contains(key, ".label.spark.operator/") ||
         text::is_one_of(key, {"spark.driver.host", "spark.kubernetes.namespace", "spark.kubernetes.submitInDriver",
                               "spark.kubernetes.resource.type"});
}

/// What the operator or Spark sets where the spec does not. Any other value can only have been the user's.
bool is_operators_default(const Spec& spec, const spark::Conf& live, const std::string& key, std::int64_t attempt) {
  static const StringMap defaults{{"spark.authenticate", "true"},
                                  {"spark.io.encryption.enabled", "true"},
                                  {"spark.driver.port", "7078"},
                                  {"spark.driver.blockManager.port", "7079"},
                                  {"spark.kubernetes.driver.annotateExitException", "true"},
                                  {"spark.kubernetes.executor.useDriverPodIP", "true"},
                                  {"spark.kubernetes.executor.deleteOnTermination", "false"}};
  const std::string& value = live.at(key);
  if (defaults.contains(key)) return defaults.at(key) == value;
  // The status can be an attempt behind its driver, or ahead of it.
  if (key == "spark.app.id")
    return value == spec.app_id(attempt) || value == spec.app_id(attempt - 1) || value == spec.app_id(attempt + 1);
  if (key == "spark.kubernetes.driver.pod.name") return value == spark::setting(live, "spark.app.id") + "-driver";
  if (key == "spark.master") return text::contains_any(value, {"$KUBERNETES_SERVICE_HOST", "kubernetes.default.svc"});
  if (key == "spark.kubernetes.memoryOverheadFactor") return value == "0.1" || value == "0.4";
  return key.starts_with("spark.kubernetes.operator.") ||
         text::is_one_of(key, {"spark.logConf", "spark.kubernetes.executor.hadoopConfigMapName"}) ||
         key.starts_with("spark.kubernetes.kerberos.dt-secret-");
}

void compare_properties(const Spec& spec, const spark::Conf& live, std::int64_t attempt, bool by_us,
                        model::Differences& found) {
  const auto add = [&](const std::string& key, const Json& before, const Json& after) {
    if (before != after && !is_overwritten(spec, key, by_us))
      found.push_back(model::difference(Cause::Edit, "sparkConf[" + key + "]", before, after,
                                        "from the driver's " + properties_file));
  };
  for (const auto& [key, value] : spec.conf) add(key, live.contains(key) ? Json(live.at(key)) : Json(), value);
  for (const auto& [key, value] : live) {
    if (!spec.conf.contains(key) && !is_operators_default(spec, live, key, attempt)) add(key, value, nullptr);
  }
}

/// The driver's executor template. Null where it has none, and empty where it cannot be read.
std::optional<Json> mounted_template(const model::Snapshot& snapshot, const Json& pod_spec) {
  if (json::named(json::member(pod_spec, "volumes"), template_volume).is_null()) return std::make_optional<Json>();
  const api::Object* map = mounted_map(snapshot, pod_spec, template_volume);
  if (map == nullptr || json::fields(map->body, "data").empty()) return std::nullopt;
  try {
    return manifest::parse_value(json::text(json::at(map->body, "data").front()), map->meta.name);
  } catch (const Error&) {
    return std::nullopt;
  }
}

void compare_executor_template(const Spec& spec, const model::Snapshot& snapshot, const Json& pod_spec,
                               model::Differences& found) {
  const std::optional<Json> mounted = mounted_template(snapshot, pod_spec);
  if (!mounted) {
    return found.push_back(model::difference(Cause::Untraceable, {"executor template", "unread", "the spec's"},
                                             "the driver's ConfigMap for it is not there, or is not valid"));
  }
  for (model::Change& change : model::changes_between(drift::meaning_of(*mounted),
                                                      drift::meaning_of(spec.executor_template), "executor template"))
    found.push_back(model::difference(Cause::Edit, std::move(change), "from the driver's ConfigMap"));
}

void compare_program(const Spec& spec, const Json& container, model::Differences& found) {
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
  if (arguments != spec.arguments)
    found.push_back(model::difference(Cause::Admission, "program", arguments, spec.arguments,
                                      "a webhook may have changed the driver's arguments"));
}

drift::Creator apaches_operator(const Spec& spec, const model::Snapshot& snapshot, std::int64_t attempt) {
  Json pod = bare_driver(spec, spec.name + "-driver");
  for (const auto& [key, value] : driver_selector(spec)) pod["metadata"]["labels"][key] = value;
  for (const char* list : {"containers", "initContainers"}) {
    if (!pod["spec"].contains(list)) continue;
    for (Json& container : pod["spec"][list]) container["securityContext"].emplace("allowPrivilegeEscalation", false);
  }
  Json& arguments = model::main_container(pod, spec.container_name())["args"];
  arguments.push_back("driver");
  for (const std::string& argument : spec.arguments) arguments.push_back(argument);

  drift::Creator creator = spark::spark_as_creator(spec.conf, "driver", std::move(pod), spec.container_name());
  creator.skips = [is_set = std::move(creator.skips), args = "containers[" + spec.container_name() + "].args"](
                      std::string_view path) { return path == args || is_set(path); };
  creator.compare_more = [&spec, &snapshot, attempt](const api::UnpackedPod& driver) {
    model::Differences found;
    compare_program(spec, driver.container(spec.container_name()), found);
    compare_executor_template(spec, snapshot, driver.spec, found);
    if (const auto settings = live_settings(snapshot, driver.pod)) {
      compare_properties(spec, *settings, attempt, drift::is_our_own(driver.pod), found);
    } else {
      found.push_back(model::difference(Cause::Untraceable, {properties_file, "unread", "the spec's settings"},
                                        "the driver's ConfigMap is not there"));
    }
    return found;
  };
  return creator;
}

}  // namespace

std::optional<spark::Conf> live_settings(const model::Snapshot& snapshot, const api::Pod& driver) {
  const api::Object* map = mounted_map(snapshot, driver.spec.unpack(), conf_volume);
  if (map == nullptr) return std::nullopt;
  return spark::parse_properties(json::text(json::member(json::at(map->body, "data"), properties_file)));
}

model::PodSet compare_drivers(const Spec& spec, const model::Snapshot& snapshot, const model::Desired& desired,
                              std::int64_t attempt) {
  std::vector<const api::Pod*> drivers;
  for (const api::Pod& pod : snapshot.pods) {
    if (is_driver(pod)) drivers.push_back(&pod);
  }
  model::PodSet set = drift::compare_set(desired.pods.front(), drivers, apaches_operator(spec, snapshot, attempt));
  for (model::Member& driver : set.members)
    std::ranges::move(compare_listed_objects(spec, snapshot, desired, *driver.pod),
                      std::back_inserter(driver.differences));
  return set;
}

}  // namespace sparkops::apache
