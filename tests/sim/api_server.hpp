#pragma once

#include "sim/call.hpp"
#include "sim/world.hpp"

namespace sparkops::sim {

/// A response whose body is a Kubernetes Status.
kube::Response failure(int code, const std::string& message, const Json& details = Json::object());
/// Why admission turns the pod down. Empty if it admits the pod.
std::string denial_of(const World& world, const Json& pod);

/// Serves any request but a watch. Reads see `contents`, which may be out of date.
kube::Response serve(World& world, const Call& call, const Contents& contents);

}  // namespace sparkops::sim
