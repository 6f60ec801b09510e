#pragma once

#include "sparkops/kube/client.hpp"
#include "sparkops/kube/http.hpp"
#include "sparkops/route/route.hpp"

/// How this machine reaches a route.
namespace sparkops::expose {

/// Connects to `controller` if it is given, and otherwise to the host's name.
kube::Dial dial_to(const route::Address& address, std::string controller);
/// The address as the controller itself serves it, behind whatever ends TLS in front.
route::Address at_controller(route::Address address);
kube::HttpResult call_endpoint(kube::Client& client, const kube::Dial& dial, const route::Address& address,
                               Duration timeout);

}  // namespace sparkops::expose
