#pragma once

#include <string>
#include <string_view>

/// Schedules as the operator reads them.
namespace sparkops::kubeflow {

/// Why the operator cannot parse that schedule, worded to follow the field's name. Empty where it can.
std::string fault_in_schedule(std::string_view schedule);

/// The zone that a schedule names after TZ= or CRON_TZ=, if it does.
std::string time_zone_in(std::string_view schedule);

}  // namespace sparkops::kubeflow
