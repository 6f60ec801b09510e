#pragma once

#include "sparkops/model/kind.hpp"

namespace sparkops::rayservice {

inline const std::string cluster_path = "spec.rayClusterConfig";

/// What KubeRay makes of a difference between two cluster specs. It goes by a hash, and this by the same fields.
struct ClusterEdit {
  enum class Effect { Nothing, InPlace, Switch };

  ClusterEdit() = default;
  /// `cluster` is the live one, whose annotation tells the release of KubeRay. It may be null.
  ClusterEdit(const Json& before, const Json& after, const api::Object* cluster);

  Effect effect = Effect::Nothing;
  std::vector<model::Change> noticed;
  std::vector<model::Change> ignored;  // They arrive with the next cluster, or the next update in place.
};

/// In words, for one field of an edit of the whole RayService.
std::string effect_of(const std::string& field, const ClusterEdit& edit, bool may_switch);

/// What the spec asks for, that KubeRay ignores, and that the cluster does not have.
std::vector<model::Change> ignored_by(const api::Object& cluster, const Json& wanted);

}  // namespace sparkops::rayservice
