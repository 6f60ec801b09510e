#include <algorithm>

#include "sparkops/model/builders.hpp"

namespace sparkops::model {
namespace {

void add_variable(Json& container, Json variable) {
  if (json::named(json::member(container, "env"), json::text(variable, "name")).is_null())
    container["env"].push_back(std::move(variable));
}

std::size_t main_index(const Json& pod, const std::string& name) {
  const Json::array_t& containers = json::list(pod, "spec.containers");
  const auto found =
      std::ranges::find_if(containers, [&](const Json& container) { return json::text(container, "name") == name; });
  return found == containers.end() ? 0 : static_cast<std::size_t>(found - containers.begin());
}

}  // namespace

Json pod_from_template(const Json& pod_template, const std::string& ns, const std::string& name) {
  const bool generated = name.ends_with('-');
  Json pod = api::new_manifest({api::types::pod, ns, generated ? "" : name});
  if (generated) pod["metadata"]["generateName"] = name;
  for (const char* map : {"labels", "annotations"}) {
    if (const Json& entries = json::member(json::member(pod_template, "metadata"), map); !json::is_blank(entries))
      pod["metadata"][map] = entries;
  }
  pod["spec"] = json::fields(pod_template, "spec");
  return pod;
}

Json& main_container(Json& pod, const std::string& name) {
  Json& container = pod["spec"]["containers"][main_index(pod, name)];
  if (json::text(container, "name").empty()) container["name"] = name;
  return container;
}

const Json& main_container(const Json& pod, const std::string& name) {
  static const Json none;
  const Json::array_t& containers = json::list(pod, "spec.containers");
  return containers.empty() ? none : containers[main_index(pod, name)];
}

void add_env(Json& container, const std::string& name, const std::string& value) {
  add_variable(container, {{"name", name}, {"value", value}});
}

void add_field_env(Json& container, const std::string& name, const std::string& field_path) {
  add_variable(container, {{"name", name}, {"valueFrom", {{"fieldRef", {{"fieldPath", field_path}}}}}});
}

void add_secret_env(Json& container, const std::string& name, const std::string& secret, const std::string& key) {
  add_variable(container, {{"name", name}, {"valueFrom", {{"secretKeyRef", {{"name", secret}, {"key", key}}}}}});
}

void remove_named(Json& parent, const char* list, std::string_view name) {
  if (!json::member(parent, list).is_array()) return;
  std::erase_if(parent[list].get_ref<Json::array_t&>(),
                [&](const Json& item) { return json::text(item, "name") == name; });
}

void add_volume(Json& pod, Json& container, Json volume, const std::string& mount_path) {
  container["volumeMounts"].push_back({{"name", volume["name"]}, {"mountPath", mount_path}});
  if (json::named(json::at(pod, "spec.volumes"), json::text(volume, "name")).is_null())
    pod["spec"]["volumes"].push_back(std::move(volume));
}

Login token_login_from(const Json& container, std::string_view variable) {
  const Json& found = json::named(json::member(container, "env"), variable);
  if (json::text(found, "value").empty() && !found.contains("valueFrom")) return {};
  // An optional Secret that is missing leaves the server open.
  if (json::boolean(found, "valueFrom.secretKeyRef.optional").value_or(false)) return {};
  return {.method = LoginMethod::Token,
          .secret = json::text(found, "valueFrom.secretKeyRef.name"),
          .key = json::text(found, "valueFrom.secretKeyRef.key")};
}

bool controls_its_shutdown(const Json& pod_template) {
  return !json::at(pod_template, "spec.terminationGracePeriodSeconds").is_null() ||
         std::ranges::any_of(json::list(pod_template, "spec.containers"),
                             [](const Json& container) { return !json::at(container, "lifecycle.preStop").is_null(); });
}

ImageTrial image_trial(const PodTemplate& pods, const std::string& image, const std::vector<std::string>& command) {
  Json spec = {{"automountServiceAccountToken", false}};
  for (const char* key : {"nodeSelector", "tolerations", "imagePullSecrets", "serviceAccountName", "securityContext",
                          "runtimeClassName"}) {
    if (const Json& value = json::member(json::at(pods.pod, "spec"), key); !value.is_null()) spec[key] = value;
  }
  if (const Json& nodes = json::at(pods.pod, "spec.affinity.nodeAffinity"); !nodes.is_null())
    spec["affinity"]["nodeAffinity"] = nodes;

  const Json& main = main_container(pods.pod, pods.container);
  Json container = {
      {"name", "trial"},
      {"image", image},
      {"command", command},
      {"resources", {{"requests", {{"cpu", "10m"}, {"memory", "128Mi"}}}, {"limits", {{"memory", "512Mi"}}}}}};
  // A quota on limits admits no pod without one.
  if (const auto limit = Quantity::from_json(json::at(main, "resources.limits.cpu"))) {
    container["resources"]["limits"]["cpu"] = std::min(*limit, *Quantity::parse("500m")).str();
  }
  for (const char* key : {"securityContext", "imagePullPolicy"}) {
    if (main.contains(key)) container[key] = json::member(main, key);
  }
  // The trial lacks the real pod's volumes, so a read-only container needs a /tmp.
  if (json::boolean(container, "securityContext.readOnlyRootFilesystem").value_or(false)) {
    container["volumeMounts"] = {{{"name", "scratch"}, {"mountPath", "/tmp"}}};
    spec["volumes"] = {{{"name", "scratch"}, {"emptyDir", Json::object()}}};
  }
  for (const Json& variable : json::list(main, "env")) {
    if (!variable.contains("valueFrom")) container["env"].push_back(variable);
  }
  spec["containers"] = Json::array({std::move(container)});
  return {pods.set, image, std::move(spec)};
}

}  // namespace sparkops::model
