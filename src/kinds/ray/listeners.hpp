#pragma once

#include "kinds/ray/spec.hpp"
#include "sparkops/model/endpoint.hpp"

/// Where and how a head listens.
namespace sparkops::ray {

/// The dashboard, the client and Serve, with their ports and listeners alone. `container` is the head's, as rendered.
std::vector<model::Endpoint> listening_endpoints(const Spec& spec, const Json& container);
/// Between Ray's own processes, and for Ray Client.
bool uses_tls(const Json& container);

}  // namespace sparkops::ray
