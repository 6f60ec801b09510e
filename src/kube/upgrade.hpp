#pragma once

#include "sparkops/kube/http.hpp"

namespace sparkops::kube {

/// Sends a GET on a connection of its own, which the response keeps if the server switches protocols. Debian's libcurl
/// has no WebSockets, so it only connects, and the exchange is ours.
HttpResult upgrade(const Dial& dial, const Request& request);

}  // namespace sparkops::kube
