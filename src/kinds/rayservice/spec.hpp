#pragma once

#include <set>

#include "sparkops/model/kind.hpp"

namespace sparkops::rayservice {

inline constexpr model::RestartMark restart_mark{"rayClusterConfig.headGroupSpec.template.metadata.annotations"};

/// A RayService's own fields, without the cluster's spec.
struct Spec {
  std::set<std::string> applications;  // By name.
  std::string strategy;                // Empty leaves it to the operator's ENABLE_ZERO_DOWNTIME.
  bool suspended = false;
  std::string managed_by;  // spec.managedBy. Empty where that is KubeRay itself.
  model::FieldReport fields;

  [[nodiscard]] bool may_switch() const { return strategy != "None"; }
};

Spec decode_spec(const Json& spec);

struct ClusterStatus {
  struct Application {
    std::string status;
    std::string message;
  };
  std::string name;  // Empty where there is no such cluster.
  std::map<std::string, Application> applications;
};

struct Status {
  ClusterStatus active;
  ClusterStatus pending;
  bool is_current = false;  // It is about the stored spec.
  bool is_suspended = false;
  std::string objection;  // KubeRay has given up, and says why.
  Time updated;
};

Status decode_status(const api::Object& resource);

}  // namespace sparkops::rayservice
