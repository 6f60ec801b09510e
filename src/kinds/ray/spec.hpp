#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sparkops/kinds/ray/nested.hpp"
#include "sparkops/model/workload.hpp"

namespace sparkops::ray {

inline const std::string name_label = "ray.io/cluster";
inline const std::string group_label = "ray.io/group";
inline const std::string node_type_label = "ray.io/node-type";
inline const std::string replica_name_label = "ray.io/worker-group-replica-name";
inline const std::string replica_index_label = "ray.io/worker-group-replica-index";
inline const std::string host_index_label = "ray.io/replica-host-index";
inline const std::string overwrite_annotation = "ray.io/overwrite-container-cmd";
inline const std::string fault_tolerance_annotation = "ray.io/ft-enabled";
inline const std::string storage_annotation = "ray.io/external-storage-namespace";
inline const std::string wait_container = "wait-gcs-ready";
inline const std::string token_key = "auth_token";

struct Group {
  std::string name;  // Also the name of its pod set.
  bool is_head = false;
  Json pod_template;
  StringMap params;  // rayStartParams, with the group's `resources` and `labels` folded in.
  StringMap labels;
  int replicas = 1;  // Within its bounds, and zero when suspended.
  int min_replicas = 0;
  int max_replicas = 0;
  int hosts = 1;
  std::vector<std::string> workers_to_delete;

  /// Ray runs in the template's first container. In a live pod, only its name finds it.
  [[nodiscard]] const Json& container() const { return json::list(pod_template, "spec.containers").front(); }
  [[nodiscard]] std::string container_name() const { return json::text(container(), "name"); }
  [[nodiscard]] std::string image() const { return json::text(container(), "image"); }
};

struct Auth {
  bool token = false;
  bool by_kubernetes = false;
  std::string secret;
  bool secret_is_generated = false;
};

struct FaultTolerance {
  bool enabled = false;
  std::string storage_namespace;  // Empty unless the spec fixes it.
  Json options;
};

struct Spec {
  std::string name;
  std::string ns;
  std::string uid;
  std::string ray_version;
  Group head;
  std::vector<Group> workers;

  bool suspended = false;
  bool recreates = false;
  bool serves_applications = false;  // A RayService made it.
  bool overwrites_command = false;
  std::string managed_by;
  bool autoscaling = false;
  Json autoscaler_options;
  Auth auth;
  FaultTolerance fault_tolerance;
  bool tls = false;
  Json collector_options;

  Json head_service;
  std::string service_type;
  StringMap service_annotations;
  std::optional<model::RouteConfig> ingress;

  std::vector<std::string> needs_kuberay;  // The fields that only KubeRay can act on.
  std::vector<model::Note> notes;
  model::FieldReport fields;

  [[nodiscard]] std::string service_name() const;
  /// The head's address in cluster.local. Stamps hold this form.
  [[nodiscard]] std::string head_address() const;
  /// As that group's pods are told it: their search path adds the cluster's domain, whichever it is.
  [[nodiscard]] std::string head_address_for(const Group& group) const;
  [[nodiscard]] int head_port(const std::string& param, int fallback) const;
  [[nodiscard]] std::vector<const Group*> groups() const;
  /// From rayVersion, or else from the tag of an image that is Ray's own.
  [[nodiscard]] std::optional<std::array<int, 3>> version() const;
};

/// What KubeRay would not reconcile is noted as a fault.
Spec decode_spec(const api::Object& resource, const std::string& path = "spec");

/// The version in the tag, if the image is named as Ray's own are.
std::optional<std::array<int, 3>> version_in_tag(const std::string& image);

/// KubeRay's way of shortening a name: it keeps the end.
std::string shortened(std::string name, std::size_t longest = 50);

inline bool is_head(const api::Pod& pod) {
  return pod.meta.label(node_type_label) == "head";
}
const api::Pod* active_head(const model::Snapshot& snapshot);

}  // namespace sparkops::ray
