#include "kinds/apache/render.hpp"

#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/kinds/spark/pods.hpp"
#include "sparkops/kinds/spark/properties.hpp"
#include "sparkops/kinds/spark/trial.hpp"
#include "sparkops/manifest/yaml.hpp"
#include "sparkops/model/builders.hpp"
#include "sparkops/model/stamp_form.hpp"

namespace sparkops::apache {
namespace {

const std::string operator_label = "spark.operator/name";

/// The names and settings of one attempt.
struct Launch {
  std::string id;
  StringMap labels;
  spark::Conf conf;

  [[nodiscard]] std::string pod() const { return conf.at("spark.kubernetes.driver.pod.name"); }
  [[nodiscard]] std::string service() const { return id + "-driver-svc"; }
  [[nodiscard]] std::string conf_map() const { return id + "-spark-drv-conf-map"; }
  [[nodiscard]] std::string template_map() const { return id + "-driver-podspec-conf-map"; }
};

Launch launch_of(const Spec& spec, std::int64_t attempt) {
  Launch launch{.id = spec.app_id(attempt), .labels = driver_selector(spec), .conf = spec.conf};
  launch.labels.insert({{operator_label, "spark-kubernetes-operator"},
                        {app_id_label, launch.id},
                        {"spark-version", spec.spark_version},
                        {"spark-app-name", "spark"}});
  spark::Conf& conf = launch.conf;
  for (const std::string& key : {operator_label, name_label})
    conf["spark.kubernetes.executor.label." + key] = launch.labels.at(key);
  conf["spark.kubernetes.namespace"] = spec.ns;
  conf["spark.kubernetes.submitInDriver"] = "true";
  conf["spark.driver.host"] = fmt::format("{}.{}.svc", launch.service(), spec.ns);
  conf.insert({{"spark.master", "k8s://https://kubernetes.default.svc"},
               {"spark.app.id", launch.id},
               {"spark.kubernetes.driver.pod.name", launch.id + "-driver"},
               {"spark.driver.port", std::to_string(spark::driver_port)},
               {"spark.driver.blockManager.port", std::to_string(spark::block_manager_port)},
               {"spark.authenticate", "true"},
               {"spark.io.encryption.enabled", "true"},
               {"spark.kubernetes.executor.useDriverPodIP", "true"},
               {"spark.kubernetes.resource.type", spec.runs_python ? "python" : "java"},
               {"spark.kubernetes.memoryOverheadFactor", spec.runs_python ? "0.4" : "0.1"}});
  if (!spec.executor_template.is_null())
    conf["spark.kubernetes.executor.podTemplateFile"] = "/opt/spark/pod-template/pod-spec-template.yml";
  return launch;
}

std::map<std::string, int> ports_of(const spark::Conf& conf) {
  std::map<std::string, int> ports{
      {"driver-rpc-port", spark::number(conf, "spark.driver.port", spark::driver_port)},
      {"blockmanager", spark::number(conf, "spark.driver.blockManager.port", spark::block_manager_port)},
      {"spark-ui", spark::ui_port(conf)},
      {"spark-connect", spark::connect_port(conf)}};
  std::erase_if(ports, [](const auto& port) { return port.second == 0; });
  return ports;
}

Json& driver_container(const Spec& spec, Json& pod) {
  return model::main_container(pod, spec.container_name());
}

void add_start(const Spec& spec, Json& pod, std::vector<std::string> arguments) {
  Json& container = driver_container(spec, pod);
  arguments.insert(arguments.begin(), "driver");
  arguments.insert(arguments.end(), spec.arguments.begin(), spec.arguments.end());
  for (const std::string& argument : arguments) container["args"].push_back(argument);
  model::add_field_env(container, "SPARK_DRIVER_BIND_ADDRESS", "status.podIP");
  model::add_env(container, "SPARK_USER", "spark");
  container["securityContext"].emplace("allowPrivilegeEscalation", false);

  std::vector<std::string> scratch;
  for (const Json& mount : json::list(container, "volumeMounts")) {
    if (json::text(mount, "name").starts_with("spark-local-dir-")) scratch.push_back(json::text(mount, "mountPath"));
  }
  if (scratch.empty()) {
    scratch = text::split(spark::setting(spec.conf, "spark.local.dir", "/var/data/spark-local"), ',');
    const Json medium =
        spark::is_on(spec.conf, "spark.kubernetes.local.dirs.tmpfs") ? Json{{"medium", "Memory"}} : Json::object();
    for (std::size_t index = 0; index < scratch.size(); ++index)
      model::add_volume(pod, container, {{"name", fmt::format("spark-local-dir-{}", index + 1)}, {"emptyDir", medium}},
                        scratch[index]);
  }
  model::add_env(container, "SPARK_LOCAL_DIRS", text::join(scratch, ","));
}

model::PodTemplate driver_template(const Spec& spec, const Launch& launch, const api::Object& resource) {
  Json pod = bare_driver(spec, launch.pod());
  const Json inputs = {{"template", model::stamp_form(spec.driver_template)},
                       {"settings", spec.conf},
                       {"effective settings", effective_settings(spec)},
                       {"program", spec.arguments},
                       {"executor template", model::stamp_form(spec.executor_template)},
                       {"configMapSpecs", spec.config_maps}};
  add_start(spec, pod, {"--properties-file", "/opt/spark/conf/" + properties_file});
  Json& container = driver_container(spec, pod);
  model::add_env(container, "SPARK_APPLICATION_ID", launch.id);
  model::add_env(container, "SPARK_CONF_DIR", "/opt/spark/conf");
  for (const auto& [name, port] : ports_of(launch.conf)) {
    if (json::named(json::member(container, "ports"), name).is_null())
      container["ports"].push_back({{"name", name}, {"containerPort", port}});
  }
  model::add_volume(pod, container, {{"name", conf_volume}, {"configMap", {{"name", launch.conf_map()}}}},
                    "/opt/spark/conf");
  if (!spec.executor_template.is_null()) {
    const Json items = Json::array({{{"key", executor_template_file}, {"path", "pod-spec-template.yml"}}});
    model::add_volume(pod, container,
                      {{"name", template_volume}, {"configMap", {{"name", launch.template_map()}, {"items", items}}}},
                      "/opt/spark/pod-template");
  }
  for (const auto& [key, value] : launch.labels) pod["metadata"]["labels"][key] = value;
  api::set_owner(pod, type, resource.meta);
  model::PodTemplate driver{.set = "driver",
                            .pod = std::move(pod),
                            .container = spec.container_name(),
                            .inputs = inputs,
                            .visible_inputs = {"template", "program"}};
  // Spark gives the driver a path of its own in place of this one.
  if (!spec.conf.contains("spark.kubernetes.executor.podTemplateFile")) driver.visible_inputs.emplace("settings");
  return driver;
}

Json manifest_of(const api::Type& object_type, const Spec& spec, const Launch& launch, const Json& metadata) {
  Json manifest = api::new_manifest({object_type, spec.ns, json::text(metadata, "name")});
  manifest["metadata"]["labels"] = json::fields(metadata, "labels");
  manifest["metadata"]["labels"].update(Json(launch.labels));
  if (!json::fields(metadata, "annotations").empty())
    manifest["metadata"]["annotations"] = json::at(metadata, "annotations");
  return manifest;
}

void add_config_maps(const Spec& spec, const Launch& launch, std::vector<model::Manifest>& objects) {
  Json maps = spec.config_maps;
  maps.push_back({{"name", launch.conf_map()}, {"data", {{properties_file, spark::write_properties(launch.conf)}}}});
  if (!spec.executor_template.is_null())
    maps.push_back({{"name", launch.template_map()},
                    {"data", {{executor_template_file, manifest::to_yaml(spec.executor_template)}}}});
  for (const Json& map : maps) {
    objects.push_back({api::types::config_map, manifest_of(api::types::config_map, spec, launch, map)});
    objects.back().body["data"] = json::fields(map, "data");
  }
}

Json driver_service(const Spec& spec, const Launch& launch) {
  const Json metadata = {{"name", launch.service()},
                         {"labels", spark::below(spec.conf, "spark.kubernetes.driver.service.label.")},
                         {"annotations", spark::below(spec.conf, "spark.kubernetes.driver.service.annotation.")}};
  Json service = manifest_of(api::types::service, spec, launch, metadata);
  service["spec"] = {{"clusterIP", "None"}, {"selector", launch.labels}};
  for (const auto& [name, port] : ports_of(launch.conf)) {
    Json& listed = service["spec"]["ports"].emplace_back(Json{{"name", name}, {"port", port}, {"targetPort", port}});
    if (name == "spark-connect") listed["appProtocol"] = "grpc";
  }
  return service;
}

const Json& metadata_of(const ListedRoute& listed) {
  return listed.metadata.contains("name") ? listed.metadata : listed.service_metadata;
}

void add_route(const Spec& spec, const Launch& launch, const ListedRoute& listed,
               std::vector<model::Manifest>& objects) {
  Json service = manifest_of(api::types::service, spec, launch, listed.service_metadata);
  service["spec"] = listed.service_spec;
  if (json::is_blank(json::at(service, "spec.selector"))) service["spec"]["selector"] = launch.labels;

  Json route = manifest_of(listed.type, spec, launch, metadata_of(listed));
  route["spec"] = json::fields(listed.spec);
  if (json::list(route, "spec.rules").empty()) {
    const Json& name = json::at(service, "metadata.name");
    const Json& port = json::at(json::list(service, "spec.ports").front(), "port");
    const Json path = {{"path", "/"},
                       {"pathType", "ImplementationSpecific"},
                       {"backend", {{"service", {{"name", name}, {"port", {{"number", port}}}}}}}};
    const Json rule = listed.type == api::types::ingress
                          ? Json{{"http", {{"paths", Json::array({path})}}}}
                          : Json{{"backendRefs", Json::array({{{"name", name}, {"port", port}}})}};
    route["spec"]["rules"] = Json::array({rule});
  }
  objects.push_back({api::types::service, std::move(service)});
  objects.push_back({listed.type, std::move(route)});
}

}  // namespace

void add_listed_routes(const Spec& spec, std::vector<model::Endpoint>& endpoints) {
  for (const ListedRoute& listed : spec.routes) {
    const Json::array_t& ports = json::list(listed.service_spec, "ports");
    for (model::Endpoint& endpoint : endpoints) {
      // A port that is not known to be another endpoint's may be this one's.
      const bool leads_here = std::ranges::any_of(ports, [&](const Json& port) {
        const auto target = json::integer(port, port.contains("targetPort") ? "targetPort" : "port");
        return target == endpoint.port || std::ranges::count(endpoints, target, &model::Endpoint::port) == 0;
      });
      if (leads_here)
        endpoint.route.listed_routes.push_back({listed.type, spec.ns, json::text(metadata_of(listed), "name")});
    }
  }
}

StringMap driver_selector(const Spec& spec) {
  return {{name_label, spec.name}, {"spark-role", "driver"}};
}

Json bare_driver(const Spec& spec, const std::string& name) {
  Json pod = model::pod_from_template(spec.driver_template, spec.ns, name);
  spark::Conf conf = spec.conf;
  if (spec.runs_python) conf.emplace("spark.kubernetes.memoryOverheadFactor", "0.4");
  spark::apply_settings(conf, "driver", pod, driver_container(spec, pod));
  pod["spec"]["restartPolicy"] = "Never";
  return pod;
}

Json trial_driver(const Spec& spec, const model::Snapshot& snapshot) {
  spark::Conf real = launch_of(spec, 0).conf;
  for (const std::string& label : {operator_label, name_label}) real.erase("spark.kubernetes.executor.label." + label);
  // The kubelet expands $(NAME) in arguments, which it would not do in the properties file.
  for (auto& [key, value] : real) value = text::replace_all(value, "$", "$$");
  spark::Conf settings = spark::trial_settings(real, snapshot);
  settings.merge(real);
  std::vector<std::string> arguments;
  for (const auto& [key, value] : settings) arguments.insert(arguments.end(), {"--conf", key + "=" + value});

  Json pod = bare_driver(spec, "trial");
  add_start(spec, pod, std::move(arguments));
  spark::add_trial_variables(driver_container(spec, pod));
  if (!spec.executor_template.is_null()) {
    model::add_volume(pod, driver_container(spec, pod), {{"name", template_volume}}, "/opt/spark/pod-template");
    spark::carry_executor_template(spark::without_priority(spec.executor_template), template_volume,
                                   "pod-spec-template.yml", pod);
  }
  return pod;
}

model::Desired render(const Spec& spec, const api::Object& resource, std::int64_t attempt, const api::Pod* driver) {
  const Launch launch = launch_of(spec, attempt);
  model::Desired desired{.notes = spec.notes,
                         .fields = spec.fields,
                         .cannot_build = model::refuse_unknown(spec.fields.unknown, operator_name)};
  if (const auto settings = spark::unimplemented_driver_settings(spec.conf); !settings.empty()) {
    desired.cannot_build = {"cannot build the driver, because this release does not implement " + text::join(settings),
                            "Use the driver's pod template, or let " + operator_name + " run it."};
  }
  desired.pods.push_back(driver_template(spec, launch, resource));
  desired.pods.push_back(
      spark::executor_template(launch.conf, spec.executor_template, spec.ns,
                               spark::setting(spec.conf, "spark.kubernetes.executor.podNamePrefix", spec.name)));
  if (spec.purpose == Purpose::HistoryServer) desired.pods.back().replicas = 0;

  add_config_maps(spec, launch, desired.objects);
  desired.objects.push_back({api::types::service, driver_service(spec, launch)});
  for (const ListedRoute& route : spec.routes) add_route(spec, launch, route, desired.objects);
  if (driver != nullptr) {
    for (model::Manifest& object : desired.objects) api::set_owner(object.body, api::types::pod, driver->meta);
  }
  return desired;
}

}  // namespace sparkops::apache
