#pragma once

#include "sparkops/kinds/spark/conf.hpp"
#include "sparkops/model/pod_access.hpp"
#include "sparkops/model/work.hpp"

/// What a running driver can be asked. `conf` and `container` are the pod's own, because the spec may have moved on.
namespace sparkops::spark {

/// How clients give the driver work.
enum class Front { None, Connect, Thrift };

bool connect_serves(model::PodAccess& access, const api::Pod& driver, const Json& container, const Conf& conf);
bool thrift_serves(model::PodAccess& access, const api::Pod& driver, const Json& container, const Conf& conf);
/// Where the UI is off or cannot be reached, the pod's readiness decides.
bool ui_serves(model::PodAccess& access, const api::Pod& driver, const Conf& conf);
bool history_serves(model::PodAccess& access, const api::Pod& server, const Json& container, const Conf& conf);

/// Its jobs, its streaming queries, and the sessions and requests that its front has in hand.
model::Work running_work(model::PodAccess& access, const api::Pod& driver, const Json& container, const Conf& conf,
                         Front front, const model::Waiver& waiver, Time now);

}  // namespace sparkops::spark
