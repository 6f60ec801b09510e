#pragma once

#include "kinds/ray/spec.hpp"

namespace sparkops::ray {

/// KubeRay stops reconciling a cluster whose spec breaks one of its rules, and then recreates no pod. These are the
/// rules that depend on no feature gate, beyond those that `decode_spec` holds every spec to.
std::optional<model::Refusal> find_broken_rule(const Spec& spec, const model::Snapshot& snapshot);

}  // namespace sparkops::ray
