#pragma once

#include "sparkops/model/kind.hpp"

namespace sparkops::kubeflow {

/// Kubeflow's SparkApplication, and its ScheduledSparkApplication.
const model::Kind& application_kind();
const model::Kind& schedule_kind();

}  // namespace sparkops::kubeflow
