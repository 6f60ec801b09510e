#include "sparkops/kinds/spark/drift.hpp"

#include <algorithm>

#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/model/builders.hpp"

namespace sparkops::spark {
namespace {

bool is_sparks_variable(std::string_view name) {
  return text::starts_with_any(name, {"SPARK_JAVA_OPT_", "SPARK_EXECUTOR_", "SPARK_DRIVER_"}) ||
         text::is_one_of(name, {"SPARK_USER", "SPARK_APPLICATION_ID", "SPARK_CONF_DIR", "SPARK_LOCAL_DIRS",
                                "SPARK_CLASSPATH", "SPARK_RESOURCE_PROFILE_ID", "_SPARK_AUTH_SECRET", "PYSPARK_PYTHON",
                                "PYSPARK_DRIVER_PYTHON", "HADOOP_CONF_DIR", "HADOOP_TOKEN_FILE_LOCATION"});
}

class Wiring {
 public:
  Wiring(const Conf& conf, const std::string& role)
      : conf_(conf), own_(below(conf, "spark.kubernetes." + role + ".")) {}

  void take_from(const api::UnpackedPod& live, const std::string& container_name, Json& pod) const {
    const Json& from = live.container(container_name);
    Json& container = model::main_container(pod, container_name);
    take_variables(from, container);
    take_volumes(json::member(live.spec, "volumes"), from, pod, container);
    for (const Json& port : json::list(from, "ports")) {
      const std::string name = json::text(port, "name");
      if (text::is_one_of(name, {"driver-rpc-port", "blockmanager", "spark-ui", "spark-connect"}) &&
          json::named(json::member(container, "ports"), name).is_null())
        container["ports"].push_back(port);
    }
    if (is_on(conf_, "spark.decommission.enabled") && from.contains("lifecycle"))
      container["lifecycle"]["preStop"] = json::at(from, "lifecycle.preStop");
  }

 private:
  /// Spark appends its own variables, even where the template has one of that name.
  void take_variables(const Json& from, Json& container) const {
    std::map<std::string, int> surplus;
    for (const Json& variable : json::list(container, "env")) --surplus[json::text(variable, "name")];
    for (const Json& variable : json::list(from, "env")) {
      const std::string name = json::text(variable, "name");
      const bool is_filled_in = text::contains(setting(conf_, "spark.executorEnv." + name), "{{");
      if (is_filled_in) model::remove_named(container, "env", name);
      if (is_filled_in || (++surplus[name] == 1 && is_sparks_variable(name))) container["env"].push_back(variable);
    }
  }

  [[nodiscard]] bool is_from_settings(const std::string& volume) const {
    return std::ranges::any_of(below(own_, "volumes."), [&](const auto& entry) {
      return text::cut(entry.first, '.').second.starts_with(volume + ".");
    });
  }

  /// Spark makes folders for scratch space where no volume is named for that.
  [[nodiscard]] bool is_scratch(const Json& volume, const Json& mount) const {
    const std::string path = json::text(mount, "mountPath");
    const std::string folders = setting(conf_, "spark.local.dir");
    return json::text(volume, "name").starts_with("spark-local-dir-") && volume.contains("emptyDir") &&
           json::at(volume, "emptyDir.sizeLimit").is_null() &&
           (path.starts_with("/var/data/spark-") || std::ranges::count(text::split(folders, ','), path) > 0);
  }

  void take_volumes(const Json& volumes, const Json& from, Json& pod, Json& container) const {
    for (const Json& mount : json::list(from, "volumeMounts")) {
      const std::string name = json::text(mount, "name");
      const Json& volume = json::named(volumes, name);
      if (is_from_settings(name)) {
        model::remove_named(pod["spec"], "volumes", name);
        model::remove_named(container, "volumeMounts", name);
      } else if (!is_scratch(volume, mount) &&
                 !text::is_one_of(name, {"spark-conf-volume-driver", "spark-conf-volume-exec", "pod-template-volume",
                                         "hadoop-properties", "hadoop-secret", "krb5-file", "kerberos-keytab",
                                         "kubernetes-credentials"})) {
        continue;
      }
      if (!json::named(json::member(container, "volumeMounts"), name).is_null()) continue;
      model::add_volume(pod, container, volume, "");
      container["volumeMounts"].back() = mount;
    }
  }

  Conf conf_;
  Conf own_;
};

bool is_set_by(const Conf& conf, const std::string& role, std::string_view path) {
  if (!text::starts_with_any(path, {"labels[", "annotations["})) return false;
  const auto [map, key] = text::cut(path.substr(0, path.size() - 1), '[');
  return conf.contains(fmt::format("spark.kubernetes.{}.{}.{}", role, map.substr(0, map.size() - 1), key)) ||
         (map == "labels" &&
          (key.starts_with("spark.operator/") ||
           text::is_one_of(key, {"spark-role", "spark-version", "spark-app-selector", "spark-app-name", "spark-exec-id",
                                 "spark-exec-resourceprofile-id"})));
}

}  // namespace

drift::Creator spark_as_creator(const Conf& conf, const std::string& role, Json pod, const std::string& container) {
  const bool has_own_steps = !setting(conf, "spark.kubernetes." + role + ".pod.featureSteps").empty();
  return {.expected =
              [wiring = Wiring(conf, role), pod = std::move(pod), container](const api::UnpackedPod& live) {
                Json expected = pod;
                wiring.take_from(live, container, expected);
                return expected;
              },
          .judge_extra =
              [has_own_steps](std::string_view path) {
                // A later release of Spark may add more under its own name.
                const bool may_be_sparks =
                    text::contains(path, ".env[SPARK_") || path.ends_with(".allowPrivilegeEscalation");
                return has_own_steps || may_be_sparks ? drift::Extra::Usual : drift::Extra::Removed;
              },
          .skips = [conf, role](std::string_view path) { return is_set_by(conf, role, path); }};
}

model::PodSet executor_set(const model::Snapshot& snapshot, const model::PodTemplate& wanted, const Conf& conf) {
  drift::Creator spark = spark_as_creator(conf, "executor", wanted.pod, wanted.container);
  const bool has_account = !below(conf, "spark.kubernetes.authenticate.").empty();
  // Spark overwrites these from its settings, which the image's own defaults may alter.
  spark.skips = [is_set = std::move(spark.skips), has_account,
                 main = "containers[" + wanted.container + "].resources."](std::string_view path) {
    return is_set(path) || text::is_one_of(path, {"hostname", "terminationGracePeriodSeconds"}) ||
           (has_account && path == "serviceAccountName") ||
           (path.starts_with(main) &&
            text::is_one_of(path.substr(main.size()), {"requests.cpu", "requests.memory", "limits.memory"}));
  };
  model::PodSet set = drift::compare_set(wanted, {}, std::move(spark));
  for (const api::Pod& live : snapshot.pods) {
    // Spark can keep thousands of executor pods that have ended.
    if (live.meta.label("spark-role") == "executor")
      set.members.push_back({.pod = &live, .differences = live.active() ? set.compare(live) : model::Differences()});
  }
  return set;
}

void warn_of_overrides(const Conf& given, const Conf& effective, std::vector<model::Note>& notes) {
  for (const auto& [key, value] : given) {
    if (const auto found = effective.find(key); found == effective.end() || found->second != value)
      notes.push_back(model::warning("the setting " + key + " has no effect, because the operator overrides it"));
  }
}

}  // namespace sparkops::spark
