#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sparkops/kinds/spark/conf.hpp"
#include "sparkops/model/kind.hpp"

namespace sparkops::connect {

inline constexpr api::Type type{"sparkoperator.k8s.io", "v1alpha1", "SparkConnect", "sparkconnects"};
inline const std::string name_label = "sparkoperator.k8s.io/connect-name";
inline const std::string launched_label = "sparkoperator.k8s.io/launched-by-spark-operator";
inline const std::string operator_name = "the Kubeflow Spark operator";

/// The kind has no field for it. The operator copies the template whole, and no node takes a pod that has a gate.
model::SuspendField suspend_field();

struct Gpu {
  std::string vendor;
  int quantity = 0;
};

/// What `server` and `executor` have in common.
struct RoleSpec {
  std::optional<int> cores;
  std::optional<Quantity> core_request;
  std::optional<Quantity> core_limit;
  std::string memory;
  std::optional<Gpu> gpu;
  Json pod_template;
  std::string container;  // The one that runs Spark.
  std::string image;      // The template's, or else the spec's.
};

struct Spec {
  std::string name;
  std::string ns;
  std::string spark_version;
  std::string image;
  RoleSpec server;
  RoleSpec executor;
  /// Every setting that the user's spec comes to, with dependencies under their options' names, such as "--jars".
  spark::Conf conf;
  Json service;
  bool suspended = false;  // The gate that says so is not in `server`.
  std::optional<model::RouteConfig> ingress;
  std::vector<model::Note> notes;
  model::FieldReport fields;

  [[nodiscard]] std::string server_name() const { return name + "-server"; }
  [[nodiscard]] std::string config_map_name() const { return name + "-conf"; }
  [[nodiscard]] std::string service_name() const;
};

/// The user's settings, less those that the operator overrides with its own.
spark::Conf effective_settings(const Spec& spec);

/// What the operator's webhook would deny is noted as a fault.
Spec decode_spec(const api::Object& resource);

}  // namespace sparkops::connect
