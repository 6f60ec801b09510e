#include "kinds/ray/kuberay_pod.hpp"

#include <algorithm>

#include "kinds/ray/render.hpp"
#include "kinds/ray/start_params.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/model/builders.hpp"

namespace sparkops::ray {
namespace {

const Json& variable_of(const Json& container, std::string_view name) {
  return json::named(json::member(container, "env"), name);
}

void mount_empty_dir(Json& pod, Json& container, const char* name, const char* path, const Json& source) {
  if (!is_mounted(container, path)) model::add_volume(pod, container, {{"name", name}, {"emptyDir", source}}, path);
}

/// The variables that it sets unless the template does.
void add_default_env(const Spec& spec, const Group& group, const Json& live, Json& container) {
  const std::string port = std::to_string(spec.head_port("port", 6379));
  // Only KubeRay knows the cluster's DNS domain, so it is taken from the live pod.
  const std::string live_host = json::text(variable_of(live, "FQ_RAY_IP"), "value");
  const std::string domain = live_host.substr(std::min(live_host.find(".svc."), live_host.size()));
  if (!group.is_head) model::add_env(container, "FQ_RAY_IP", live_host);
  StringMap defaults{
      {"RAY_PORT", port},
      {"RAY_ADDRESS", (group.is_head ? "127.0.0.1" : spec.service_name() + "." + spec.ns + domain) + ":" + port},
      {"RAY_AUTH_MODE", "disabled"},
      {"RAY_USAGE_STATS_KUBERAY_IN_USE", "1"},
      {"RAY_DASHBOARD_ENABLE_K8S_DISK_USAGE", "1"},
      {"REDIS_PASSWORD", spec.head.params.contains("redis-password") ? spec.head.params.at("redis-password") : ""}};
  if (spec.serves_applications) {
    defaults.insert({{"RAY_timeout_ms_task_wait_for_death_info", "0"},
                     {"RAY_gcs_server_request_timeout_seconds", "5"},
                     {"RAY_SERVE_KV_TIMEOUT_S", "5"}});
  }
  if (spec.fault_tolerance.enabled && group.is_head) defaults["RAY_external_storage_namespace"] = spec.uid;
  const std::string autoscaler = group.is_head ? json::text(spec.autoscaler_options, "version") : "";
  if (autoscaler == "v1") defaults["RAY_enable_autoscaler_v2"] = "false";
  if (autoscaler == "v1" && is_from_recent_kuberay(live))
    model::add_env(container, "RAY_enable_autoscaler_v2", "false");
  // Not every release sets each of those.
  for (const auto& [name, value] : defaults) {
    if (!variable_of(live, name).is_null()) model::add_env(container, name, value);
  }
  if (autoscaler == "v2") model::add_env(container, "RAY_enable_autoscaler_v2", "true");
  if (spec.fault_tolerance.enabled && !group.is_head)
    model::add_env(container, "RAY_gcs_rpc_server_reconnect_timeout_s", "600");
}

Json default_check(const Group& group, const Json& live_probe) {
  const std::vector<std::string> command = json::strings(live_probe, "exec.command");
  const bool is_kuberays = !command.empty() && command.back().starts_with("wget --tries 1 -T 2 ") &&
                           text::contains(command.back(), "local_raylet_healthz");
  return is_kuberays ? Json{{"exec", {{"command", command}}}} : kuberays_check(group, command.empty());
}

/// KubeRay can be configured to add no probes.
void add_default_probes(const Spec& spec, const Group& group, const Json& live, Json& container) {
  const bool checks_serve = spec.serves_applications && !group.is_head;
  for (const auto& [name, delay, failures] :
       {std::tuple{"livenessProbe", 30, 120}, {"readinessProbe", 10, checks_serve ? 1 : 10}}) {
    if (container.contains(name) || !live.contains(name)) continue;
    container[name] = default_check(group, json::member(live, name));
    container[name].update({{"initialDelaySeconds", delay},
                            {"timeoutSeconds", group.is_head ? 5 : 2},
                            {"periodSeconds", 5},
                            {"failureThreshold", failures}});
  }
}

void lay_over(const Json& options, std::initializer_list<const char*> keys, Json& container) {
  for (const char* key : keys) {
    if (const Json& given = json::member(options, key); given.is_object() || !json::is_blank(given))
      container[key] = given;
  }
}

Json autoscaler_container(const Spec& spec, const Json& live) {
  const Json size = {{"cpu", "500m"}, {"memory", "512Mi"}};
  const std::vector<std::string> shell = json::strings(live, "command");
  const bool is_login_shell = shell.size() == 3 && text::is_one_of(shell[1], {"-lc", "-cl"}) && shell[2] == "--";
  Json container = {
      {"name", "autoscaler"},
      {"image", spec.head.image()},
      {"imagePullPolicy", "IfNotPresent"},
      {"command", {"/bin/bash", is_login_shell ? shell[1] : "-c", "--"}},
      {"args",
       {"ray kuberay-autoscaler --cluster-name $(RAY_CLUSTER_NAME) --cluster-namespace $(RAY_CLUSTER_NAMESPACE)"}},
      {"resources", {{"limits", size}, {"requests", size}}}};
  lay_over(
      spec.autoscaler_options,
      {"image", "imagePullPolicy", "resources", "securityContext", "command", "args", "env", "envFrom", "volumeMounts"},
      container);
  return container;
}

Json collector_container(const Spec& spec, const Json& live) {
  Json container = {
      {"name", "collector"},
      {"image", json::text(live, "image")},
      {"imagePullPolicy", "IfNotPresent"},
      {"resources",
       {{"limits", {{"cpu", "200m"}, {"memory", "256Mi"}}}, {"requests", {{"cpu", "50m"}, {"memory", "64Mi"}}}}}};
  lay_over(spec.collector_options, {"image", "imagePullPolicy", "resources", "securityContext", "env"}, container);
  return container;
}

/// Adds a container beside Ray's, which shares Ray's log folder.
void add_helper(Json& pod, Json helper) {
  mount_empty_dir(pod, ray_container(pod), "ray-logs", "/tmp/ray", Json::object());
  mount_empty_dir(pod, helper, "ray-logs", "/tmp/ray", Json::object());
  pod["spec"]["containers"].push_back(std::move(helper));
}

void add_annotations(const Spec& spec, const Group& group, const api::Pod& live, Json& annotations) {
  if (spec.overwrites_command) annotations[overwrite_annotation] = "true";
  if (group.is_head && live.meta.annotations.contains(fault_tolerance_annotation))
    annotations[fault_tolerance_annotation] = spec.fault_tolerance.enabled ? "true" : "false";
  const FaultTolerance& storage = spec.fault_tolerance;
  if (group.is_head && storage.enabled && live.meta.annotations.contains(storage_annotation))
    annotations[storage_annotation] = storage.storage_namespace.empty() ? spec.uid : storage.storage_namespace;
}

class Paths {
 public:
  /// A variable that the template has too comes a second time, and wins.
  void env(const char* list, const Json& container, std::initializer_list<const char*> names) {
    for (const char* name : names) {
      all.insert(fmt::format("{}[{}].env[{}{}]", list, json::text(container, "name"), name,
                             variable_of(container, name).is_null() ? "" : " again"));
    }
  }
  void volume(const std::vector<Json>& containers, const char* name, const char* path) {
    all.insert(fmt::format("volumes[{}]", name));
    for (const Json& container : containers)
      all.insert(fmt::format("containers[{}].volumeMounts[{}]", json::text(container, "name"), path));
  }

  std::set<std::string, std::less<>> all;
};

/// The containers that it adds beside Ray's, with their options' variables.
std::vector<Json> helpers_of(const Spec& spec, const Group& group) {
  std::vector<Json> helpers;
  if (group.is_head && spec.autoscaling) helpers.push_back(autoscaler_container(spec, {}));
  if (!spec.collector_options.is_null()) helpers.push_back(collector_container(spec, {}));
  return helpers;
}

void add_feature_paths(const Spec& spec, const Group& group, const std::vector<Json>& containers, Paths& paths) {
  if (spec.tls) {
    paths.all.insert("initContainers[wait-for-tls-ip-san]");
    paths.volume(containers, "ray-tls", "/etc/ray/tls");
    for (const Json& container : containers)
      paths.env("containers", container,
                {"RAY_USE_TLS", "RAY_TLS_SERVER_CERT", "RAY_TLS_SERVER_KEY", "RAY_TLS_CA_CERT"});
  }
  if (spec.auth.by_kubernetes) paths.volume(containers, "ray-token", "/var/run/secrets/ray.io/serviceaccount");
  if (group.is_head && json::text(spec.fault_tolerance.options, "backend") == "rocksdb") {
    paths.volume(containers, "gcs-storage", "/data/gcs");
    paths.env("containers", containers.front(), {"RAY_gcs_storage", "RAY_gcs_storage_path"});
  }
  if (spec.collector_options.is_null()) return;
  paths.env(
      "containers", containers.front(),
      {"RAY_enable_ray_event", "RAY_enable_core_worker_ray_event_to_aggregator",
       "RAY_DASHBOARD_AGGREGATOR_AGENT_EVENTS_EXPORT_ADDR", "RAY_DASHBOARD_AGGREGATOR_AGENT_EXPOSABLE_EVENT_TYPES",
       "RAY_DASHBOARD_AGGREGATOR_AGENT_PUBLISHER_HTTP_ENDPOINT_EXPOSABLE_EVENT_TYPES"});
  paths.env("containers", containers.back(),
            {"POD_IP", "RAY_ROLE", "EVENTS_PORT", "FQ_RAY_IP", "OWNER_KIND", "OWNER_NAME", "RAY_DASHBOARD_ADDRESS"});
}

}  // namespace

std::string autoscaler_account(const Spec& spec) {
  const std::string given = json::text(spec.head.pod_template, "spec.serviceAccountName");
  return shortened(given.empty() ? spec.name : given);
}

bool is_from_recent_kuberay(const Json& container) {
  return text::contains(command_of(container), "ulimit -n ${RAY_START_ULIMIT_OPEN_FILES");
}

Json kuberays_check(const Group& group, bool is_unified) {
  const int agent = port_param(group.params, "dashboard-agent-listen-port", 52'365);
  if (is_unified) return {{"httpGet", {{"path", "/api/healthz"}, {"port", agent}}}};
  const std::string raylet =
      fmt::format("wget --tries 1 -T 2 -q -O- http://localhost:{}/api/local_raylet_healthz | grep success", agent);
  return {{"exec", {{"command", {"bash", "-c", raylet}}}}};
}

bool has_unified_health_check(const Spec& spec) {
  return model::parse_version(spec.ray_version) >= std::array{2, 53, 0};
}

Json kuberays_pod(const Spec& spec, const Group& group, const api::UnpackedPod& live) {
  const Json& live_container = live.container(group.container_name());
  const auto live_helper = [&](const char* name) { return json::named(json::member(live.spec, "containers"), name); };
  Json pod = bare_pod(spec, group);
  add_node_labels(spec, group, pod);
  add_annotations(spec, group, live.pod, pod["metadata"]["annotations"]);

  Json& container = ray_container(pod);
  add_start_command(spec, group, container);
  add_default_env(spec, group, live_container, container);
  add_default_probes(spec, group, live_container, container);
  add_metrics_port(container);
  // Older releases mount it even where Ray is told to use another folder.
  if (!group.params.contains("plasma-directory") || is_mounted(live_container, "/dev/shm")) add_shared_memory(pod);

  if (group.is_head && spec.autoscaling) {
    pod["spec"]["serviceAccountName"] = autoscaler_account(spec);
    add_helper(pod, autoscaler_container(spec, live_helper("autoscaler")));
  }
  if (!spec.collector_options.is_null()) add_helper(pod, collector_container(spec, live_helper("collector")));
  // From Ray 2.56, the newest releases let a node restart.
  const bool may_restart = model::parse_version(spec.ray_version) >= std::array{2, 56, 0} &&
                           json::text(live.spec, "restartPolicy") != "Never";
  if (json::text(spec.autoscaler_options, "version") == "v2" && !may_restart) pod["spec"]["restartPolicy"] = "Never";
  return pod;
}

std::set<std::string, std::less<>> kuberays_own_paths(const Spec& spec, const Group& group) {
  Paths paths;
  for (const std::string& label :
       {replica_name_label, replica_index_label, host_index_label, std::string("ray.io/serve")})
    paths.all.insert("labels[" + label + "]");
  paths.all.insert({"annotations[ray.io/upgrade-strategy-recreate-hash]", "annotations[ray.io/kuberay-version]"});

  Json pod = bare_pod(spec, group);
  std::vector<Json> containers{ray_container(pod)};
  const std::string main = "containers[" + group.container_name() + "]";
  if (!starts_ray_itself(spec, group)) paths.all.insert({main + ".command", main + ".args"});
  paths.env("containers", containers.front(),
            {"RAY_CLUSTER_NAME", "RAY_CLUSTER_NAMESPACE", "RAY_CLOUD_INSTANCE_ID", "RAY_NODE_TYPE_NAME",
             "KUBERAY_GEN_RAY_START_CMD"});
  if (group.is_head) paths.env("containers", containers.front(), {"RAY_USAGE_STATS_EXTRA_TAGS"});
  if (!group.is_head) paths.env("containers", containers.front(), {"FQ_RAY_IP", "RAY_IP"});

  const Json& init_containers = json::at(pod, "spec.initContainers");
  for (const Json& container : json::list(init_containers))
    paths.env("initContainers", container, {"FQ_RAY_IP", "RAY_IP"});
  if (!group.is_head && json::named(init_containers, wait_container).is_null())
    paths.all.insert("initContainers[" + wait_container + "]");

  for (Json& helper : helpers_of(spec, group)) {
    paths.env("containers", helper,
              {"RAY_CLUSTER_NAME", "RAY_CLUSTER_NAMESPACE", "RAY_HEAD_POD_NAME", "KUBERAY_CRD_VER",
               "KUBERAY_GEN_AUTOSCALER_START_CMD", "RAY_AUTH_MODE", "RAY_AUTH_TOKEN", "RAY_ENABLE_K8S_TOKEN_AUTH"});
    containers.push_back(std::move(helper));
  }
  add_feature_paths(spec, group, containers, paths);
  return std::move(paths.all);
}

}  // namespace sparkops::ray
