#pragma once

#include "sim/call.hpp"
#include "sim/world.hpp"

/// What servers say through a port-forward: Ray's GCS, Serve's deployments, and Connect's queries.
namespace sparkops::sim {

kube::Response answer_in_tunnel(World& world, const Version& pod, const Call& call);

/// While its head has work, a worker runs tasks, until shortly after it is drained. Its actor does not end with them.
bool holds_work(const World& world, const Version& worker);

}  // namespace sparkops::sim
