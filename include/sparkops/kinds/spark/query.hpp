#pragma once

#include "sparkops/model/pod_access.hpp"

namespace sparkops::spark {

/// Runs a small query on a Connect server's executors, in a session that it then releases. Throws Error.
void run_first_query(model::PodAccess& access, const api::Pod& server, int port, const std::string& token);

}  // namespace sparkops::spark
