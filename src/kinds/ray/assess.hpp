#pragma once

#include "kinds/ray/spec.hpp"

namespace sparkops::ray {

model::Assessment assess(const Spec& spec, const model::Snapshot& snapshot, const model::Desired& desired);

/// The RayJob, RayService or other object of KubeRay's that made the cluster.
const api::Owner* maker_of(const api::Object& resource);

}  // namespace sparkops::ray
