#pragma once

#include "sparkops/model/fields.hpp"

namespace sparkops::rayjob {

/// Whether the job runs on an existing cluster, and gets none of its own.
bool borrows_cluster(const Json& spec);

/// Notes each rule of KubeRay's that a RayJob's own fields break. Such a job is ValidationFailed for good.
void check_rules(const Json& spec, model::FieldReport& report);

}  // namespace sparkops::rayjob
