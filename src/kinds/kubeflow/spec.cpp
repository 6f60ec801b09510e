#include "kinds/kubeflow/spec.hpp"

#include "sparkops/base/text.hpp"
#include "sparkops/model/builders.hpp"

namespace sparkops::kubeflow {
namespace {

using model::Fields;

constexpr Fields::Known application_fields =
    "managedBy suspend type sparkVersion mode proxyUser image imagePullPolicy imagePullSecrets mainClass "
    "mainApplicationFile "
    "arguments sparkConf hadoopConf sparkConfigMap hadoopConfigMap volumes driver executor deps restartPolicy "
    "nodeSelector "
    "failureRetries retryInterval pythonVersion memoryOverheadFactor monitoring batchScheduler timeToLiveSeconds "
    "batchSchedulerOptions sparkUIOptions driverIngressOptions dynamicAllocation driverPodDisruptionBudget";

const std::string common_image = "spark.kubernetes.container.image";

std::string image_setting(const std::string& role) {
  return "spark.kubernetes." + role + ".container.image";
}

void set_if_given(spark::Conf& conf, const std::string& key, const Json& value) {
  if (!value.is_null()) conf[key] = json::display(value);
}

void add_role_settings(const Fields& fields, const std::string& role, spark::Conf& conf) {
  const std::string own = "spark.kubernetes." + role + ".";
  for (const auto& [field, key] :
       StringMap{{"image", image_setting(role)},
                 {"cores", "spark." + role + ".cores"},
                 {"coreRequest", own + "request.cores"},
                 {"coreLimit", own + "limit.cores"},
                 {"memory", "spark." + role + ".memory"},
                 {"memoryOverhead", "spark." + role + ".memoryOverhead"},
                 {"instances", "spark." + role + ".instances"},
                 {"serviceAccount", "spark.kubernetes.authenticate." + role + ".serviceAccountName"}})
    set_if_given(conf, key, fields.raw(field));
  for (const auto& [field, prefix] :
       StringMap{{"labels", "label."}, {"annotations", "annotation."}, {"nodeSelector", "node.selector."}}) {
    for (const auto& [key, value] : fields.string_map(field)) conf[own + prefix + key] = value;
  }
}

Json role_template(const Fields& fields, const Fields& top, const std::string& container) {
  Json pod = json::fields(fields.raw("template"));
  Json& main = model::main_container(pod, container);
  for (const char* key : {"env", "envFrom", "volumeMounts", "securityContext"}) {
    if (fields.has(key)) main[key] = fields.raw(key);
  }
  Json& spec = pod["spec"];
  for (const char* key : {"affinity", "tolerations", "initContainers", "hostNetwork"}) {
    if (fields.has(key)) spec[key] = fields.raw(key);
  }
  if (fields.has("podSecurityContext")) spec["securityContext"] = fields.raw("podSecurityContext");
  for (const Json& volume : json::list(top.raw("volumes"))) spec["volumes"].push_back(volume);
  for (const Json& sidecar : json::list(fields.raw("sidecars"))) spec["containers"].push_back(sidecar);
  return pod;
}

const Json::object_t& webhook_defaults() {
  static const Json::object_t defaults{{"mode", "cluster"},
                                       {"restartPolicy.type", "Never"},
                                       {"restartPolicy.onFailureRetryInterval", 5},
                                       {"restartPolicy.onSubmissionFailureRetryInterval", 5},
                                       {"driver.cores", 1},
                                       {"driver.memory", "1g"},
                                       {"executor.cores", 1},
                                       {"executor.memory", "1g"},
                                       {"executor.instances", 1},
                                       {"dynamicAllocation.shuffleTrackingEnabled", true}};
  return defaults;
}

}  // namespace

std::string Spec::image(const std::string& role) const {
  const Json& pod = role == "driver" ? driver_template : executor_template;
  const Json& main = model::main_container(pod, role == "driver" ? spark::driver_container : spark::executor_container);
  return spark::setting(conf, image_setting(role), spark::setting(conf, common_image, json::text(main, "image")));
}

Spec decode_spec(const Json& given, const std::string& path) {
  Spec spec;
  const Fields top(given, path, application_fields, spec.fields);
  spark::Conf& conf = spec.conf = top.string_map("sparkConf");
  set_if_given(conf, common_image, top.raw("image"));
  set_if_given(conf, common_image + ".pullPolicy", top.raw("imagePullPolicy"));
  if (top.has("imagePullSecrets"))
    conf[common_image + ".pullSecrets"] = text::join(top.strings("imagePullSecrets"), ",");
  for (const auto& [key, value] : top.string_map("nodeSelector")) conf["spark.kubernetes.node.selector." + key] = value;
  const Fields allocation = top.object("dynamicAllocation", "");
  for (const std::string key : {"enabled", "minExecutors"})
    set_if_given(conf, "spark.dynamicAllocation." + key, allocation.raw(key));

  const Fields driver = top.object("driver", "");
  const Fields executor = top.object("executor", "");
  // The operator passes spec.image for each role after sparkConf, and then the role's own.
  for (const char* role : {"driver", "executor"}) set_if_given(conf, image_setting(role), top.raw("image"));
  add_role_settings(driver, "driver", conf);
  add_role_settings(executor, "executor", conf);
  spec.driver_template = role_template(driver, top, spark::driver_container);
  spec.executor_template = role_template(executor, top, spark::executor_container);
  for (const std::string role : {"driver", "executor"}) conf[image_setting(role)] = spec.image(role);

  spec.suspended = top.flag("suspend").value_or(false);
  if (top.text("managedBy") != "sparkoperator.k8s.io/spark-operator") spec.managed_by = top.text("managedBy");
  return spec;
}

Json with_images(const Spec& spec, Json given, const StringMap& image_by_set) {
  const std::string driver = spark::setting(image_by_set, "driver", spec.image("driver"));
  const std::string executor = spark::setting(
      image_by_set, "executors", spec.image("driver") == spec.image("executor") ? driver : spec.image("executor"));
  if (driver == spec.image("driver") && executor == spec.image("executor")) return given;
  const bool is_in_conf = json::at(given, "sparkConf").contains(common_image);
  if (is_in_conf) given["sparkConf"][common_image] = driver;
  if (!is_in_conf || given.contains("image")) given["image"] = driver;
  for (const auto& [role, image] : StringMap{{"driver", driver}, {"executor", executor}}) {
    const bool has_setting = json::at(given, "sparkConf").contains(image_setting(role));
    if (has_setting) given["sparkConf"][image_setting(role)] = image;
    if (json::at(given, role).contains("image") || (image != driver && (!has_setting || given.contains("image"))))
      given[role]["image"] = image;
  }
  return given;
}

Json with_defaults_kept(Json file_spec, const Json& stored_spec) {
  for (const auto& [path, value] : webhook_defaults()) {
    const bool is_a_setting = json::at(file_spec, "sparkConf").contains("spark." + path);
    const bool lacks_parent = path.starts_with("dynamicAllocation.") && !file_spec.contains("dynamicAllocation");
    if (json::at(stored_spec, path) == value && json::at(file_spec, path).is_null() && !is_a_setting && !lacks_parent)
      json::place(file_spec, path) = value;
  }
  return file_spec;
}

Json without_defaults(Json spec) {
  for (const auto& [path, value] : webhook_defaults()) {
    if (json::at(spec, path) == value) json::erase(spec, path);
  }
  return json::without_blanks(std::move(spec));
}

}  // namespace sparkops::kubeflow
