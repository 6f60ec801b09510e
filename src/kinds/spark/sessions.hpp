#pragma once

#include "kinds/spark/requests.hpp"
#include "sparkops/model/work.hpp"

namespace sparkops::spark {

/// Adds the open sessions with their last use. A live one is work, since its client is between two queries.
void add_sessions(const Requests& listed, const model::Waiver& waiver, Time now, model::Work& work);

}  // namespace sparkops::spark
