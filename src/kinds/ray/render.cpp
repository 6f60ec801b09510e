#include "kinds/ray/render.hpp"

#include <algorithm>

#include "kinds/ray/start_params.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/model/builders.hpp"
#include "sparkops/model/stamp_form.hpp"

namespace sparkops::ray {
namespace {

const Json shell = {"/bin/bash", "-c", "--"};

StringMap node_labels(const Spec& spec, const std::string& node_type) {
  return {{name_label, spec.name},
          {node_type_label, node_type},
          {"ray.io/identifier", shortened(spec.name + "-" + node_type, 63)},
          {"app.kubernetes.io/name", "kuberay"},
          {"app.kubernetes.io/created-by", "kuberay-operator"}};
}

void add_cluster_env(const Spec& spec, const Group& group, Json& container) {
  if (spec.auth.token) model::add_env(container, "RAY_AUTH_MODE", "token");
  if (spec.auth.token && !spec.auth.by_kubernetes)
    model::add_secret_env(container, "RAY_AUTH_TOKEN", spec.auth.secret, token_key);
  if (spec.auth.by_kubernetes) model::add_env(container, "RAY_ENABLE_K8S_TOKEN_AUTH", "true");
  if (spec.tls) model::add_env(container, "RAY_USE_TLS", "1");
  const FaultTolerance& storage = spec.fault_tolerance;
  if (!group.is_head || !storage.enabled || json::text(storage.options, "backend") == "rocksdb") return;
  if (!storage.storage_namespace.empty())
    model::add_env(container, "RAY_external_storage_namespace", storage.storage_namespace);
  if (storage.options.is_object())
    model::add_env(container, "RAY_REDIS_ADDRESS", json::text(storage.options, "redisAddress"));
  for (const auto& [field, name] :
       StringMap{{"redisUsername", "REDIS_USERNAME"}, {"redisPassword", "REDIS_PASSWORD"}}) {
    Json variable = json::member(storage.options, field);
    if (!variable.is_object()) continue;
    variable["name"] = name;
    container["env"].push_back(std::move(variable));
  }
}

void add_start(const Spec& spec, const Group& group, Json& pod) {
  Json& container = ray_container(pod);
  add_start_command(spec, group, container);
  const std::string port = std::to_string(spec.head_port("port", 6379));
  model::add_env(container, "KUBERAY_GEN_RAY_START_CMD", start_command(spec, group));
  model::add_env(container, "RAY_PORT", port);
  model::add_env(container, "RAY_ADDRESS", group.is_head ? "127.0.0.1:" + port : spec.head_address_for(group));
  model::add_env(container, "RAY_AUTH_MODE", "disabled");
  model::add_env(container, "RAY_CLUSTER_NAME", spec.name);
  model::add_env(container, "RAY_CLUSTER_NAMESPACE", spec.ns);
  model::add_env(container, "RAY_NODE_TYPE_NAME", group.is_head ? "headgroup" : group.name);
  model::add_field_env(container, "RAY_CLOUD_INSTANCE_ID", "metadata.name");
  if (!group.params.contains("plasma-directory")) add_shared_memory(pod);
}

void add_health(const Spec& spec, const Group& group, Json& container) {
  const auto version = spec.version();
  const Json check = {
      {"path", version && *version >= std::array{2, 53, 0} ? "/api/healthz" : "/api/local_raylet_healthz"},
      {"port", port_param(group.params, "dashboard-agent-listen-port", 52'365)}};
  container.emplace("readinessProbe", Json{{"httpGet", check},
                                           {"initialDelaySeconds", 5},
                                           {"periodSeconds", 2},
                                           {"timeoutSeconds", 5},
                                           {"failureThreshold", 25}});
  container.emplace("livenessProbe", Json{{"httpGet", check},
                                          {"initialDelaySeconds", 30},
                                          {"periodSeconds", 5},
                                          {"timeoutSeconds", 5},
                                          {"failureThreshold", 120}});
  add_metrics_port(container);
}

void add_wait_for_head(const Spec& spec, const Group& group, Json& pod) {
  const auto [host, port] = text::cut(spec.head_address_for(group), ':');
  Json& container = ray_container(pod);
  model::add_env(container, "FQ_RAY_IP", host);
  model::add_env(container, "RAY_IP", spec.service_name());
  const Json small = {{"cpu", "50m"}, {"memory", "64Mi"}};
  Json wait = {
      {"name", wait_container},
      {"image", json::text(container, "image")},
      {"command", shell},
      {"args",
       {R"(until timeout 2 bash -c ': >"/dev/tcp/$0/$1"' "$0" "$1" 2>/dev/null; do sleep 1; done)", host, port}},
      {"resources", {{"requests", small}, {"limits", small}}}};
  for (const char* key : {"imagePullPolicy", "securityContext"}) {
    if (container.contains(key)) wait[key] = container[key];
  }
  pod["spec"]["initContainers"].push_back(std::move(wait));
}

Json stamp_inputs(const Spec& spec, const Group& group) {
  Json pod = model::stamp_form(bare_pod(spec, group));
  const Json tolerations = json::member(pod, "tolerations");
  pod.erase("tolerations");
  Json cluster = {{"overwritesCommand", spec.overwrites_command},
                  {"faultTolerance", spec.fault_tolerance.enabled},
                  {"collector", spec.collector_options}};
  if (group.is_head) {
    cluster["autoscaling"] = spec.autoscaling;
    cluster["storage"] = json::at(spec.fault_tolerance.options, "storage");
    // The autoscaler reads its other options from the resource as it runs.
    for (const char* key : {"resources", "image", "imagePullPolicy", "securityContext", "version", "env", "envFrom",
                            "volumeMounts", "command", "args"}) {
      cluster["autoscaler"][key] = json::member(spec.autoscaler_options, key);
    }
  } else {
    cluster["head"] = spec.head_address();
  }
  return {{"template", std::move(pod)},
          {"tolerations", tolerations},
          {"rayStartParams", group.params},
          {"effective rayStartParams", effective_params(spec, group)},
          {"cluster options", json::without_blanks(std::move(cluster))}};
}

model::PodTemplate group_template(const Spec& spec, const Group& group, const api::Object& resource) {
  Json pod = started_pod(spec, group);
  if (!group.is_head) add_wait_for_head(spec, group, pod);
  add_node_labels(spec, group, pod);
  api::set_owner(pod, type, resource.meta);

  model::PodTemplate pods{.set = group.name,
                          .role = group.is_head ? model::Role::Server : model::Role::Worker,
                          .pod = std::move(pod),
                          .container = group.container_name(),
                          .replicas = group.replicas,
                          .hosts = group.hosts,
                          .inputs = stamp_inputs(spec, group),
                          .visible_inputs = {"template", "tolerations", "rayStartParams"}};
  // After the drain there is no work to finish, and a head with no storage has no state to save.
  if (!model::controls_its_shutdown(group.pod_template) && !spec.fault_tolerance.enabled)
    pods.short_grace = std::chrono::seconds(1);
  return pods;
}

Json head_service(const Spec& spec) {
  StringMap selector = node_labels(spec, "head");
  for (const auto& [key, value] : json::string_map(spec.head.pod_template, "metadata.labels")) {
    if (selector.contains(key) && key != name_label && key != node_type_label) selector[key] = value;
  }
  Json service = api::new_manifest({api::types::service, spec.ns, spec.service_name()});
  service["metadata"]["labels"] = json::fields(spec.head_service, "metadata.labels");
  service["metadata"]["labels"].update(Json(selector));
  service["metadata"]["annotations"] = json::fields(spec.head_service, "metadata.annotations");
  service["metadata"]["annotations"].update(Json(spec.service_annotations));
  Json& made = service["spec"] = json::fields(spec.head_service, "spec");
  made["selector"] = selector;
  if (!spec.service_type.empty()) made.emplace("type", spec.service_type);
  for (const auto& [name, number] : head_ports(spec)) {
    const bool listed = std::ranges::any_of(
        json::list(made, "ports"), [port = number](const Json& other) { return json::integer(other, "port") == port; });
    if (!listed) made["ports"].push_back({{"name", name}, {"port", number}, {"appProtocol", "tcp"}});
  }
  if (spec.head_service.is_null() && text::is_one_of(spec.service_type, {"", "ClusterIP"}))
    made.update({{"clusterIP", "None"}, {"publishNotReadyAddresses", true}});
  return json::without_blanks(std::move(service));
}

/// The hosts of a replica find one another through it.
Json workers_service(const Spec& spec) {
  Json service = api::new_manifest({api::types::service, spec.ns, spec.name + "-headless"});
  service["metadata"]["labels"][headless_label] = spec.name;
  service["spec"] = {{"clusterIP", "None"},
                     {"publishNotReadyAddresses", true},
                     {"selector", {{name_label, spec.name}, {node_type_label, "worker"}}}};
  return service;
}

}  // namespace

StringMap head_selector(const Spec& spec) {
  return {{name_label, spec.name}, {node_type_label, "head"}};
}

std::map<std::string, int> head_ports(const Spec& spec) {
  std::map<std::string, int> ports;
  for (const Json& port : json::list(spec.head.container(), "ports")) {
    const auto number = static_cast<int>(json::integer(port, "containerPort").value_or(0));
    ports[port.contains("name") ? json::text(port, "name") : fmt::format("{}-port", number)] = number;
  }
  if (ports.empty()) ports = {{"client", 10'001}, {"dashboard", 8265}, {"gcs-server", 6379}, {"serve", 8000}};
  ports.emplace("metrics", 8080);
  return ports;
}

Json& ray_container(Json& pod) {
  return pod["spec"]["containers"][0];
}

bool is_mounted(const Json& container, std::string_view path) {
  return std::ranges::any_of(json::list(container, "volumeMounts"),
                             [&](const Json& mount) { return json::text(mount, "mountPath") == path; });
}

void add_node_labels(const Spec& spec, const Group& group, Json& pod) {
  Json& labels = pod["metadata"]["labels"];
  for (const auto& [key, value] : node_labels(spec, group.is_head ? "head" : "worker")) labels.emplace(key, value);
  labels.emplace("ray.io/is-ray-node", "yes");
  labels[group_label] = group.is_head ? "headgroup" : group.name;
}

void add_start_command(const Spec& spec, const Group& group, Json& container) {
  if (starts_ray_itself(spec, group)) return;
  const std::string before = users_command(group);
  container["command"] = shell;
  container["args"] = Json::array({(before.empty() ? "" : before + " && ") +
                                   "ulimit -n ${RAY_START_ULIMIT_OPEN_FILES:-65536}; " + start_command(spec, group)});
}

void add_metrics_port(Json& container) {
  if (json::named(json::member(container, "ports"), "metrics").is_null())
    container["ports"].push_back({{"name", "metrics"}, {"containerPort", 8080}});
}

void add_shared_memory(Json& pod) {
  Json& container = ray_container(pod);
  if (is_mounted(container, "/dev/shm")) return;
  Json memory = {{"medium", "Memory"}};
  for (const char* path : {"resources.requests.memory", "resources.limits.memory"}) {
    if (const Json& size = json::at(container, path); !size.is_null()) memory["sizeLimit"] = size;
  }
  model::add_volume(pod, container, {{"name", "shared-mem"}, {"emptyDir", std::move(memory)}}, "/dev/shm");
}

Json bare_pod(const Spec& spec, const Group& group) {
  const std::string prefix = (group.is_head ? spec.name : spec.name + "-" + group.name).substr(0, 50);
  Json pod = model::pod_from_template(group.pod_template, spec.ns,
                                      text::lower(prefix) + (group.is_head ? "-head-" : "-worker-"));
  for (const auto& [key, value] : group.labels) pod["metadata"]["labels"][key] = value;
  for (const std::string& reserved : {name_label, node_type_label, group_label}) {
    if (pod["metadata"].contains("labels")) pod["metadata"]["labels"].erase(reserved);
  }
  add_cluster_env(spec, group, ray_container(pod));
  return pod;
}

Json started_pod(const Spec& spec, const Group& group) {
  Json pod = bare_pod(spec, group);
  add_start(spec, group, pod);
  add_health(spec, group, ray_container(pod));
  return pod;
}

model::Desired render(const Spec& spec, const api::Object& resource) {
  model::Desired desired{.objects = {{api::types::service, head_service(spec)}},
                         .notes = spec.notes,
                         .fields = spec.fields,
                         .cannot_build = model::refuse_unknown(spec.fields.unknown, "KubeRay")};
  if (std::ranges::any_of(spec.workers, [](const Group& group) { return group.hosts > 1; }))
    desired.objects.push_back({api::types::service, workers_service(spec)});
  for (model::Manifest& object : desired.objects) api::set_owner(object.body, type, resource.meta);
  for (const Group* group : spec.groups()) desired.pods.push_back(group_template(spec, *group, resource));
  if (!spec.needs_kuberay.empty()) {
    desired.cannot_build = {"cannot build the pods, because only KubeRay provides " + text::join(spec.needs_kuberay),
                            "Run KubeRay for this namespace, or remove that from the spec."};
  }
  return desired;
}

}  // namespace sparkops::ray
