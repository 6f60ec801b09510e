#pragma once

#include <compare>
#include <string>
#include <string_view>
#include <vector>

namespace sparkops::api {

/// A resource type. Every type that we use is a constant, so no discovery is needed.
struct Type {
  std::string_view group;
  std::string_view version;
  std::string_view kind;
  std::string_view plural;
  bool namespaced = true;
  bool is_namesake = false;  // Another group has a kind of this name, which the bare name means.

  /// "RayCluster", or for a namesake "SparkApplication.sparkoperator.k8s.io".
  [[nodiscard]] std::string name() const;
  /// The same, as a user would type it.
  [[nodiscard]] std::string word() const;

  /// "v1", "ray.io/v1".
  [[nodiscard]] std::string api_version() const;
  /// As RBAC names it: "pods", "rayclusters.ray.io".
  [[nodiscard]] std::string resource() const;
  friend auto operator<=>(const Type&, const Type&) = default;
};

struct Ref {
  Type type;
  std::string ns;
  std::string name;

  /// "Pod/ml/demo", for errors.
  [[nodiscard]] std::string str() const;
  /// "pod/demo", as a user would type it.
  [[nodiscard]] std::string brief() const;
  /// "kubectl sparkops WORDS pod/demo -n ml", for a hint that can be pasted.
  [[nodiscard]] std::string command(std::string_view words) const;
  friend auto operator<=>(const Ref&, const Ref&) = default;
};

/// Ref::brief of each, with the group wherever another of them has a kind of the same name.
std::vector<std::string> unambiguous_names(const std::vector<Ref>& refs);

namespace types {
inline constexpr Type pod{"", "v1", "Pod", "pods"};
inline constexpr Type node{"", "v1", "Node", "nodes", false};
inline constexpr Type name_space{"", "v1", "Namespace", "namespaces", false};
inline constexpr Type service{"", "v1", "Service", "services"};
inline constexpr Type config_map{"", "v1", "ConfigMap", "configmaps"};
inline constexpr Type secret{"", "v1", "Secret", "secrets"};
inline constexpr Type service_account{"", "v1", "ServiceAccount", "serviceaccounts"};
inline constexpr Type claim{"", "v1", "PersistentVolumeClaim", "persistentvolumeclaims"};
inline constexpr Type quota{"", "v1", "ResourceQuota", "resourcequotas"};
inline constexpr Type event{"", "v1", "Event", "events"};
inline constexpr Type job{"batch", "v1", "Job", "jobs"};
inline constexpr Type lease{"coordination.k8s.io", "v1", "Lease", "leases"};
inline constexpr Type autoscaler{"autoscaling", "v2", "HorizontalPodAutoscaler", "horizontalpodautoscalers"};
inline constexpr Type budget{"policy", "v1", "PodDisruptionBudget", "poddisruptionbudgets"};
inline constexpr Type endpoint_slice{"discovery.k8s.io", "v1", "EndpointSlice", "endpointslices"};
inline constexpr Type ingress{"networking.k8s.io", "v1", "Ingress", "ingresses"};
inline constexpr Type ingress_class{"networking.k8s.io", "v1", "IngressClass", "ingressclasses", false};
inline constexpr Type gateway{"gateway.networking.k8s.io", "v1", "Gateway", "gateways"};
inline constexpr Type gateway_class{"gateway.networking.k8s.io", "v1", "GatewayClass", "gatewayclasses", false};
inline constexpr Type http_route{"gateway.networking.k8s.io", "v1", "HTTPRoute", "httproutes"};
inline constexpr Type grpc_route{"gateway.networking.k8s.io", "v1", "GRPCRoute", "grpcroutes"};
inline constexpr Type role{"rbac.authorization.k8s.io", "v1", "Role", "roles"};
inline constexpr Type role_binding{"rbac.authorization.k8s.io", "v1", "RoleBinding", "rolebindings"};
inline constexpr Type cluster_role{"rbac.authorization.k8s.io", "v1", "ClusterRole", "clusterroles", false};
inline constexpr Type local_access_review{"authorization.k8s.io", "v1", "LocalSubjectAccessReview",
                                          "localsubjectaccessreviews"};
inline constexpr Type crd{"apiextensions.k8s.io", "v1", "CustomResourceDefinition", "customresourcedefinitions", false};

// The custom resources of ingress and Gateway controllers.
inline constexpr Type middleware{"traefik.io", "v1alpha1", "Middleware", "middlewares"};
inline constexpr Type servers_transport{"traefik.io", "v1alpha1", "ServersTransport", "serverstransports"};
inline constexpr Type network_policy{"networking.k8s.io", "v1", "NetworkPolicy", "networkpolicies"};
inline constexpr Type queued_workload{"kueue.x-k8s.io", "v1beta2", "Workload", "workloads"};
inline constexpr Type local_queue{"kueue.x-k8s.io", "v1beta2", "LocalQueue", "localqueues"};
inline constexpr Type cluster_queue{"kueue.x-k8s.io", "v1beta2", "ClusterQueue", "clusterqueues", false};
inline constexpr Type backend_config{"cloud.google.com", "v1", "BackendConfig", "backendconfigs"};
inline constexpr Type gcp_backend_policy{"networking.gke.io", "v1", "GCPBackendPolicy", "gcpbackendpolicies"};
inline constexpr Type health_check_policy{"networking.gke.io", "v1", "HealthCheckPolicy", "healthcheckpolicies"};
inline constexpr Type target_group{"gateway.k8s.aws", "v1", "TargetGroupConfiguration", "targetgroupconfigurations"};
inline constexpr Type target_group_beta{target_group.group, "v1beta1", target_group.kind, target_group.plural};
inline constexpr Type alb_class_params{"elbv2.k8s.aws", "v1beta1", "IngressClassParams", "ingressclassparams", false};
inline constexpr Type eks_class_params{"eks.amazonaws.com", "v1", "IngressClassParams", "ingressclassparams", false};
inline constexpr Type client_traffic_policy{"gateway.envoyproxy.io", "v1alpha1", "ClientTrafficPolicy",
                                            "clienttrafficpolicies"};
}  // namespace types

}  // namespace sparkops::api
