#pragma once

#include "sparkops/kinds/spark/conf.hpp"
#include "sparkops/model/workload.hpp"

namespace sparkops::spark {

/// Does to a pod what Spark does for the settings of a role, "driver" or "executor".
void apply_settings(const Conf& conf, const std::string& role, Json& pod, Json& container);
/// The driver's settings that shape its pod, and that `apply_settings` does not implement.
std::vector<std::string> unimplemented_driver_settings(const Conf& conf);

/// The pod that the driver makes for each executor, less what only the running driver knows.
model::PodTemplate executor_template(const Conf& conf, const Json& pod_template, const std::string& ns,
                                     const std::string& name_prefix);

/// Spark has no worker groups, so this throws Fault::Usage unless `group` is empty.
void refuse_group(const std::string& group);

}  // namespace sparkops::spark
