#pragma once

#include "kinds/ray/spec.hpp"

namespace sparkops::ray {

/// Compares a group's live pods with its template, allowing for what KubeRay 1.4 to 1.8 add. It refers to both
/// arguments.
model::PodComparer comparer_for(const Spec& spec, const Group& group, bool spec_was_edited);

}  // namespace sparkops::ray
