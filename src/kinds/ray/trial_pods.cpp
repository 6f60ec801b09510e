#include "kinds/ray/trial_pods.hpp"

#include "kinds/ray/kuberay_pod.hpp"
#include "kinds/ray/releases.hpp"
#include "kinds/ray/render.hpp"
#include "kinds/ray/start_params.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/model/builders.hpp"

namespace sparkops::ray {
namespace {

bool has_variable(const Json& container, std::string_view name) {
  return !json::named(json::member(container, "env"), name).is_null();
}

Json live_head_container(const Spec& spec, const model::Snapshot& snapshot) {
  const api::Pod* head = active_head(snapshot);
  return head != nullptr ? head->container(spec.head.container_name()) : Json();
}

/// Takes away what our own pods have and this KubeRay's would not.
void follow_kuberay(const Spec& spec, const model::Snapshot& snapshot, const Group& group, Json& container) {
  if (!creator_turns_login_off(snapshot) && !spec.auth.token && !has_variable(group.container(), "RAY_AUTH_MODE"))
    model::remove_named(container, "env", "RAY_AUTH_MODE");
  const auto kuberay = kuberay_release(snapshot);
  const Json live = live_head_container(spec, snapshot);
  for (const char* name : {"readinessProbe", "livenessProbe"}) {
    if (group.container().contains(name) || !kuberay) continue;
    container[name].erase("httpGet");
    container[name].update(kuberays_check(group, has_unified_health_check(spec) && kuberay >= Release{1, 6, 0}));
    if (!live.contains(name)) container.erase(name);  // KubeRay can be configured to add no probes.
  }
}

void add_login(const Spec& spec, const model::Snapshot& snapshot, const Group& group, Json& pod) {
  Json& container = ray_container(pod);
  if (spec.auth.by_kubernetes) {
    const Json source = {{"serviceAccountToken", {{"path", "token"}}}};
    model::add_volume(pod, container, {{"name", "ray-token"}, {"projected", {{"sources", Json::array({source})}}}},
                      "/var/run/secrets/ray.io/serviceaccount");
    return;
  }
  // KubeRay makes the token's Secret only once the spec is stored, so the trial uses its head's uid as the token.
  if (!spec.auth.token || !spec.auth.secret_is_generated || snapshot.mode == model::OperatorMode::Absent ||
      text::contains(json::dump(live_head_container(spec, snapshot)), "RAY_AUTH_TOKEN"))
    return;
  model::remove_named(container, "env", "RAY_AUTH_TOKEN");
  if (group.is_head) model::add_field_env(container, "RAY_AUTH_TOKEN", "metadata.uid");
  if (!group.is_head) model::add_env(container, "RAY_AUTH_TOKEN", "$(" + model::trial_server_uid + ")");
}

Json trial_node(Spec spec, const model::Snapshot& snapshot, const Group& group) {
  spec.fault_tolerance = {};
  Json pod = started_pod(spec, group);
  if (snapshot.mode == model::OperatorMode::Present) follow_kuberay(spec, snapshot, group, ray_container(pod));
  add_login(spec, snapshot, group, pod);
  return pod;
}

}  // namespace

std::string why_no_trial_head(const Spec& spec) {
  if (spec.tls) return "its certificate is issued only for the cluster's own pods";
  const bool has_storage = spec.fault_tolerance.enabled || has_variable(spec.head.container(), "RAY_REDIS_ADDRESS");
  return has_storage && starts_ray_itself(spec, spec.head) ? "a second head would share the running head's GCS storage"
                                                           : "";
}

Json trial_head(const Spec& spec, const model::Snapshot& snapshot) {
  Group head = spec.head;
  for (const char* param : {"redis-username", "redis-password"}) head.params.erase(param);
  Json pod = trial_node(spec, snapshot, head);
  // A trial must not reach the live cluster's storage. The shell unsets these, since envFrom or the image may set them.
  if (Json& container = ray_container(pod); !starts_ray_itself(spec, head))
    container["args"][0] =
        text::replace_all(json::text(container["args"][0]), "; ray start ",
                          "; unset RAY_REDIS_ADDRESS RAY_gcs_storage RAY_gcs_storage_path; ray start ");
  return pod;
}

Json trial_worker(const Spec& spec, const model::Snapshot& snapshot, Group group) {
  const std::string address = fmt::format("$({}):{}", model::trial_server_host, spec.head_port("port", 6379));
  group.params["address"] = address;
  Json pod = trial_node(spec, snapshot, group);
  Json& container = ray_container(pod);
  for (const auto& [name, value] :
       StringMap{{"RAY_ADDRESS", address}, {"FQ_RAY_IP", "$(" + model::trial_server_host + ")"}}) {
    model::remove_named(container, "env", name);
    model::add_env(container, name, value);
  }
  return pod;
}

}  // namespace sparkops::ray
