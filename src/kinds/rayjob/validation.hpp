#pragma once

#include "sparkops/model/fields.hpp"

namespace sparkops::rayjob {

/// Notes each rule of KubeRay's that a RayJob's own fields break. Such a job is ValidationFailed for good.
void check_rules(const Json& spec, model::FieldReport& report);

}  // namespace sparkops::rayjob
