#pragma once

#include "kinds/ray/spec.hpp"

/// A group is the pods with its name in ray.io/group. One that gets another value there works on, and KubeRay makes its
/// successor. The value is never put back: KubeRay would then delete a worker of its own choice, undrained.
namespace sparkops::ray {

/// A worker's group. For a superseded worker, the group that it has left.
const std::string& group_of(const api::Pod& worker);

/// Marks the set's superseded members, and says how to supersede one.
void allow_for_surge(const Spec& spec, const Group& group, model::PodSet& set);

}  // namespace sparkops::ray
