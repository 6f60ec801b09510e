#include "kinds/connect/render.hpp"

#include "sparkops/kinds/spark/pods.hpp"
#include "sparkops/kinds/spark/releases.hpp"
#include "sparkops/manifest/yaml.hpp"
#include "sparkops/model/builders.hpp"
#include "sparkops/model/stamp_form.hpp"

namespace sparkops::connect {
namespace {

// Each setting is an argument of its own, so the shell changes no value. An IPv6 address needs brackets.
constexpr const char* start_script = R"([[ $POD_IP == *:* ]] && host="[$POD_IP]" || host=$POD_IP
[[ $KUBERNETES_SERVICE_HOST == *:* ]] && api="[$KUBERNETES_SERVICE_HOST]" || api=$KUBERNETES_SERVICE_HOST
exec "$SPARK_HOME/sbin/start-connect-server.sh" --master "k8s://https://$api:$KUBERNETES_SERVICE_PORT" "$@" --conf "spark.driver.host=$host"
)";

StringMap support_labels(const Spec& spec) {
  return {{name_label, spec.name}, {"sparkoperator.k8s.io/created-by-spark-operator", "true"}};
}

void add_start_command(Json& container, const spark::Conf& conf) {
  std::vector<std::string> arguments;
  for (const auto& [key, value] : conf) {
    const bool is_option = key.starts_with("--");
    arguments.push_back(is_option ? key : "--conf");
    arguments.push_back(is_option ? value : key + "=" + value);
  }
  container["command"] = {"bash", "-c", start_script, "spark-connect-server"};
  container["args"] = arguments;
  model::add_field_env(container, "POD_IP", "status.podIP");
  model::add_env(container, "SPARK_NO_DAEMONIZE", "true");
}

spark::Conf with_labels(spark::Conf conf, const Spec& spec, const StringMap& resource_labels) {
  StringMap labels{{launched_label, "true"}, {name_label, spec.name}};
  for (const auto& [key, value] : resource_labels) {
    if (!model::is_tracking_key(key)) labels.emplace(key, value);
  }
  for (const auto& [key, value] : labels) {
    conf["spark.kubernetes.driver.label." + key] = value;
    conf["spark.kubernetes.executor.label." + key] = value;
  }
  return conf;
}

model::PodTemplate server_template(const Spec& spec, const api::Object& resource) {
  model::PodTemplate server{.set = "server",
                            .pod = server_pod(spec, resource),
                            .container = spec.server.container,
                            .inputs = {{"template", model::stamp_form(bare_server(spec))},
                                       {"settings", spec.conf},
                                       {"effective settings", effective_settings(spec)},
                                       {"executor image", spec.executor.image},
                                       {"executor template", model::stamp_form(spec.executor.pod_template)}},
                            .visible_inputs = {"template", "settings"}};
  // The server's first process is a shell that ignores SIGTERM, so the default grace period would be 30 idle seconds.
  if (!model::controls_its_shutdown(spec.server.pod_template)) server.short_grace = std::chrono::seconds(1);
  return server;
}

Json config_map(const Spec& spec) {
  Json map = api::new_manifest({api::types::config_map, spec.ns, spec.config_map_name()});
  map["metadata"]["labels"] = support_labels(spec);
  map["data"][template_file] = manifest::to_yaml(spec.executor.pod_template);
  return map;
}

Json service(const Spec& spec) {
  Json made = api::new_manifest({api::types::service, spec.ns, spec.service_name()});
  made["metadata"]["labels"] = json::fields(spec.service, "metadata.labels");
  made["metadata"]["labels"].update(Json(support_labels(spec)));
  made["metadata"]["annotations"] = json::at(spec.service, "metadata.annotations");
  made["spec"] = json::fields(spec.service, "spec");
  for (const auto& [key, value] : server_selector(spec)) made["spec"]["selector"][key] = value;
  const auto port = [](const char* name, int number, const char* protocol) {
    return Json{{"name", name}, {"port", number}, {"targetPort", number}, {"appProtocol", protocol}};
  };
  made["spec"]["ports"] = {port("driver-rpc", spark::driver_port, "tcp"),
                           port("blockmanager", spark::block_manager_port, "tcp"),
                           port("web-ui", spark::ui_port(spec.conf), "http"),
                           port("spark-connect-server", spark::connect_port(spec.conf), "grpc")};
  return json::without_blanks(std::move(made));
}

}  // namespace

StringMap server_selector(const Spec& spec) {
  return {{name_label, spec.name}, {launched_label, "true"}, {"spark-role", "connect-server"}};
}

spark::Conf server_settings(const Spec& spec) {
  spark::Conf conf = spec.conf;
  // The operator puts these three before the user's, and the rest after.
  conf.emplace("spark.kubernetes.namespace", spec.ns);
  conf.emplace("spark.kubernetes.container.image", spec.executor.image);
  conf.emplace("spark.kubernetes.executor.container.image", spec.executor.image);
  conf["spark.kubernetes.executor.podNamePrefix"] = spec.name;
  conf["spark.kubernetes.driver.pod.name"] = spec.server_name();
  conf["spark.driver.bindAddress"] = "0.0.0.0";
  conf["spark.driver.port"] = std::to_string(spark::driver_port);
  conf["spark.driver.blockManager.port"] = std::to_string(spark::block_manager_port);
  if (!spec.executor.pod_template.is_null()) {
    conf["spark.kubernetes.executor.podTemplateFile"] = "/tmp/spark/" + template_file;
    conf["spark.kubernetes.executor.podTemplateContainerName"] = spark::executor_container;
  }
  return conf;
}

Json bare_server(const Spec& spec) {
  const RoleSpec& server = spec.server;
  Json pod = model::pod_from_template(server.pod_template, spec.ns, spec.server_name());
  Json& container = model::main_container(pod, spark::driver_container);
  container["image"] = server.image;
  container.erase("command");
  container.erase("args");
  if (server.cores) container["resources"]["requests"]["cpu"] = std::to_string(*server.cores);
  if (server.core_request) container["resources"]["requests"]["cpu"] = server.core_request->str();
  if (server.core_limit) container["resources"]["limits"]["cpu"] = server.core_limit->str();
  if (server.gpu) {
    for (const char* side : {"requests", "limits"})
      container["resources"][side][server.gpu->vendor + "/gpu"] = std::to_string(server.gpu->quantity);
  }
  return pod;
}

Json stop_hook() {
  return {{"exec", {{"command", {"bash", "-c", "${SPARK_HOME}/sbin/stop-connect-server.sh"}}}}};
}

spark::Conf start_settings(const Spec& spec, const api::Object& resource, model::OperatorMode mode) {
  spark::Conf conf = with_labels(server_settings(spec), spec, resource.meta.labels);
  if (mode == model::OperatorMode::Absent) conf.emplace(spark::pod_ip_setting, "false");
  return conf;
}

Json server_pod(const Spec& spec, const api::Object& resource) {
  return server_pod(spec, resource, start_settings(spec, resource, model::OperatorMode::Absent));
}

Json server_pod(const Spec& spec, const api::Object& resource, const spark::Conf& settings) {
  Json pod = bare_server(spec);
  Json& container = model::main_container(pod, spark::driver_container);
  add_start_command(container, settings);

  const Json port = {{"port", spark::connect_port(spec.conf)}};
  container.emplace(
      "startupProbe",
      Json{{"tcpSocket", port}, {"initialDelaySeconds", 5}, {"periodSeconds", 10}, {"failureThreshold", 30}});
  container.emplace("readinessProbe", Json{{"tcpSocket", port}, {"periodSeconds", 10}});
  container["lifecycle"].emplace("preStop", stop_hook());
  const Json items = Json::array({{{"key", template_file}, {"path", template_file}}});
  model::add_volume(pod, container,
                    {{"name", template_volume}, {"configMap", {{"name", spec.config_map_name()}, {"items", items}}}},
                    "/tmp/spark/" + template_file);
  container["volumeMounts"].back().update({{"subPath", template_file}, {"readOnly", true}});

  for (const auto& [key, value] : server_selector(spec)) pod["metadata"]["labels"][key] = value;
  pod["metadata"]["labels"]["spark-version"] = spec.spark_version;
  api::set_owner(pod, type, resource.meta);
  return pod;
}

model::Desired render(const Spec& spec, const api::Object& resource) {
  model::Desired desired{.objects = {{api::types::config_map, config_map(spec)}, {api::types::service, service(spec)}},
                         .notes = spec.notes,
                         .fields = spec.fields,
                         .cannot_build = model::refuse_unknown(spec.fields.unknown, operator_name)};
  for (model::Manifest& object : desired.objects) api::set_owner(object.body, type, resource.meta);
  desired.pods.push_back(server_template(spec, resource));
  desired.pods.push_back(spark::executor_template(with_labels(server_settings(spec), spec, {}),
                                                  spec.executor.pod_template, spec.ns, spec.name));
  for (model::PodTemplate& pods : desired.pods) pods.replicas = spec.suspended ? 0 : pods.replicas;
  return desired;
}

}  // namespace sparkops::connect
