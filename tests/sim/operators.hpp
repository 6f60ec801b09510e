#pragma once

#include "sim/blueprint.hpp"

/// Each function is one reconcile of a controller, for the resource as its watch last showed it.
namespace sparkops::sim {

/// How soon the controller wants to reconcile again, even if nothing changes.
using RequeueAfter = std::optional<Duration>;

RequeueAfter reconcile_apache_application(World& world, const Object& seen);
RequeueAfter reconcile_kubeflow_application(World& world, const Object& seen);
RequeueAfter reconcile_deployment(World& world, const Object& seen);
RequeueAfter reconcile_ray_service(World& world, const Object& seen);

}  // namespace sparkops::sim
