#pragma once

#include "sparkops/kinds/spark/conf.hpp"
#include "sparkops/model/proof.hpp"

namespace sparkops::spark {

/// Runs a small query on a Connect server's executors, in a session that it then releases. `conf` is what the server
/// was made from, before a trial's changes. Throws Error where it cannot be asked.
model::Proof prove_by_query(model::PodAccess& access, const api::Pod& server, const Json& container, const Conf& conf);

}  // namespace sparkops::spark
