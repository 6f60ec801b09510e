#pragma once

#include "sparkops/model/endpoint.hpp"

/// What the containers beside the server, `main`, say of themselves in a pod's spec.
namespace sparkops::model {

/// A login proxy for `port`: a known one that guards no other port, or one that is named as a login and has that port
/// as its upstream. The method is None where there is none.
Login find_login_sidecar(const Json& pod_spec, std::string_view main, int port);
/// Adds their ports to the endpoint's listeners, unless it has them.
void add_sidecar_listeners(const Json& pod_spec, std::string_view main, Endpoint& endpoint);

}  // namespace sparkops::model
