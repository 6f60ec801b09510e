#pragma once

#include "sparkops/kinds/spark/conf.hpp"
#include "sparkops/model/pod_access.hpp"

namespace sparkops::spark {

/// Has a Connect server's JVM exit, which runs Spark's shutdown hooks. The shell that starts it passes no signal on.
/// Throws Error where the server declines, or cannot be asked.
void stop_connect_server(model::PodAccess& access, const api::Pod& server, const Json& container, const Conf& conf);

}  // namespace sparkops::spark
