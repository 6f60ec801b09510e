#pragma once

#include "kinds/ray/dashboard.hpp"

namespace sparkops::ray {

/// What is in each living node's log folder. A node's files go with its pod.
model::LogFiles log_files(Dashboard dashboard, const std::vector<api::Pod>& pods);
model::JobLog job_log(Dashboard dashboard, const std::string& id);

}  // namespace sparkops::ray
