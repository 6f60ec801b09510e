#include "kinds/ray/drift.hpp"

#include <algorithm>

#include "kinds/ray/render.hpp"
#include "kinds/ray/start_params.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::ray {
namespace {

using model::Extra;

bool is_kuberays_variable(std::string_view name) {
  return text::starts_with_any(name, {"KUBERAY_", "RAY_CLUSTER_NAME", "RAY_USAGE_STATS_EXTRA",
                                      "RAY_USAGE_STATS_KUBERAY", "RAY_DASHBOARD_AGGREGATOR_", "RAY_TLS_"}) ||
         text::is_one_of(
             name, {"FQ_RAY_IP", "RAY_IP", "RAY_PORT", "RAY_ADDRESS", "RAY_CLOUD_INSTANCE_ID", "RAY_NODE_TYPE_NAME",
                    "RAY_DASHBOARD_ENABLE_K8S_DISK_USAGE", "RAY_enable_autoscaler_v2", "RAY_enable_ray_event",
                    "RAY_enable_core_worker_ray_event_to_aggregator", "RAY_timeout_ms_task_wait_for_death_info",
                    "RAY_gcs_server_request_timeout_seconds", "RAY_SERVE_KV_TIMEOUT_S"});
}

Extra judge_variable(const Spec& spec, std::string_view name, const Json& variable) {
  const bool for_storage =
      text::is_one_of(name, {"RAY_external_storage_namespace", "RAY_gcs_rpc_server_reconnect_timeout_s",
                             "REDIS_PASSWORD", "RAY_gcs_storage", "RAY_gcs_storage_path"});
  const bool login_off = name == "RAY_AUTH_MODE" && json::text(variable, "value") == "disabled";
  const bool blank_password = name == "REDIS_PASSWORD" && variable.size() == 1;
  return is_kuberays_variable(name) || login_off || blank_password || (for_storage && spec.fault_tolerance.enabled)
             ? Extra::AddedByCreator
             : Extra::Removed;
}

Extra judge_extra(const Spec& spec, const Group& group, std::string_view path, const Json& value) {
  if (const std::size_t at = path.find(".env["); at != std::string_view::npos && path.ends_with(']')) {
    return judge_variable(spec, path.substr(at + 5, path.size() - at - 6), value);
  }
  const bool default_probe = (path.ends_with(".livenessProbe") || path.ends_with(".readinessProbe")) &&
                             text::contains_any(json::dump(value), {"/api/healthz", "local_raylet_healthz"});
  const bool wiring =
      text::starts_with_any(
          path, {"initContainers[wait-gcs-ready]", "initContainers[wait-for-tls-ip-san]", "labels[ray.io/",
                 "annotations[ray.io/", "labels[app.kubernetes.io/name]", "labels[app.kubernetes.io/created-by]"}) ||
      ((text::starts_with_any(path, {"volumes["}) || text::contains_any(path, {".volumeMounts[", ".ports["})) &&
       text::is_one_of(json::text(value, "name"),
                       {"shared-mem", "ray-logs", "ray-token", "ray-tls", "gcs-storage", "metrics"}));
  const bool for_autoscaler =
      spec.autoscaling && (path == "restartPolicy" ||
                           (group.is_head && text::is_one_of(path, {"containers[autoscaler]", "serviceAccountName"})));
  const bool for_collector = path == "containers[collector]" && !spec.collector_options.is_null();
  if (default_probe || wiring || for_autoscaler || for_collector) return Extra::AddedByCreator;
  // A batch scheduler that KubeRay is configured with sets these.
  const bool for_scheduler =
      text::is_one_of(path, {"schedulerName", "priorityClassName", "labels[applicationId]", "labels[queue]",
                             "labels[task-group-name]"}) ||
      path.starts_with("schedulingGroup") ||
      text::contains_any(path, {"volcano.sh/", "yunikorn.apache.org/", "[scheduling.", "kai.scheduler/"});
  return for_scheduler ? Extra::Doubtful : Extra::Removed;
}

void compare_flags(const Spec& spec, const Group& group, const Json& container, bool spec_was_edited,
                   model::Comparison& result) {
  const Json& generated = json::named(json::member(container, "env"), "KUBERAY_GEN_RAY_START_CMD");
  if (generated.is_null()) return;
  const StringMap wanted = start_flags(spec, group);
  StringMap live = parse_start_command(json::text(generated, "value"));
  // The cluster's DNS domain is KubeRay's to know.
  const auto without_domain = [](const std::string& address) {
    return address.substr(0, address.find(".svc.")) + text::cut(address, ':').second;
  };
  if (live.contains("address") && wanted.contains("address") &&
      without_domain(live["address"]) == without_domain(wanted.at("address")))
    live["address"] = wanted.at("address");

  for (model::Change& change : model::changes_between(live, wanted, "rayStartParams")) {
    const bool given = group.params.contains(change.field.substr(change.field.find('.') + 1));
    // Releases differ in what they derive.
    if (given || (spec_was_edited && change.before)) result.certain.push_back(std::move(change));
  }
}

void compare_command(const Group& group, const Json& container, model::Comparison& result) {
  const std::string script = text::join(json::strings(container, "args"), " ");
  const std::size_t generated = script.rfind("ulimit -n ");
  std::string_view before = text::trim(std::string_view(script).substr(0, generated));
  if (before.ends_with("&&")) before = text::trim(before.substr(0, before.size() - 2));
  const std::string wanted(text::trim(users_command(group)));
  if (generated == std::string::npos || before != wanted)
    result.certain.push_back(model::change("command before ray start", before, wanted));
}

/// Holds a container that KubeRay builds from options against those options.
void compare_helper(const std::string& name, const Json& options, const std::string& default_image,
                    const Json& live_spec, model::Comparison& result) {
  const Json& live = json::named(json::member(live_spec, "containers"), name);
  const std::string path = "containers[" + name + "]";
  if (live.is_null()) return result.certain.push_back({path, std::nullopt, "added by KubeRay"});
  const std::string image = options.contains("image") ? json::text(options, "image") : default_image;
  if (!image.empty()) result.add_image(path + ".image", json::text(live, "image"), image);

  Json wanted = {{"name", name}};
  Json compared = wanted;
  for (const char* key : {"resources", "securityContext", "command", "args", "envFrom"}) {
    if (!options.contains(key)) continue;
    wanted[key] = json::member(options, key);
    compared[key] = json::member(live, key);
  }
  for (const char* list : {"env", "volumeMounts"}) {
    for (const Json& item : json::list(options, list)) {
      wanted[list].push_back(item);
      if (const Json& found = json::named(json::member(live, list), json::text(item, "name")); !found.is_null())
        compared[list].push_back(found);
    }
  }
  const auto as_pod = [](const Json& container) {
    return model::normal_form({{"spec", {{"containers", Json::array({container})}}}});
  };
  for (model::Change& change : model::changes_between(as_pod(compared), as_pod(wanted))) {
    if (change.after) result.certain.push_back(std::move(change));
  }
}

}  // namespace

model::PodComparer comparer_for(const Spec& spec, const Group& group, bool spec_was_edited) {
  const bool generated = !starts_ray_itself(spec, group);
  const std::string name = json::text(group.container(), "name");
  model::CompareRules rules{.spec_was_edited = spec_was_edited};
  rules.judge_extra = [&](std::string_view path, const Json& value) { return judge_extra(spec, group, path, value); };
  rules.skip = [generated, command = "containers[" + name + "].command",
                args = "containers[" + name + "].args"](std::string_view path) {
    return (generated && (path == command || path == args)) || path == "labels[ray.io/serve]";
  };
  rules.compare_more = [&spec, &group, generated, name, spec_was_edited](const Json& live_spec,
                                                                         model::Comparison& result) {
    const Json& container = json::named(json::member(live_spec, "containers"), name);
    if (container.is_null()) return;
    compare_flags(spec, group, container, spec_was_edited, result);
    if (generated) compare_command(group, container, result);
    if (group.is_head && spec.autoscaling)
      compare_helper("autoscaler", spec.autoscaler_options, group.image(), live_spec, result);
    if (!spec.collector_options.is_null()) compare_helper("collector", spec.collector_options, "", live_spec, result);
  };
  return {bare_pod(spec, group), std::move(rules)};
}

}  // namespace sparkops::ray
