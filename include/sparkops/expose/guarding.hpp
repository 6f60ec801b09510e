#pragma once

#include "sparkops/cluster/session.hpp"
#include "sparkops/judge/reconcile.hpp"

/// What every run that writes does for the safety of a resource's routes, whatever else it is about.
namespace sparkops::expose {

/// Deletes the routes that lack their login, consent or TLS, both as the resource is `stored` and as it is `wanted`. It
/// runs first, so that no other error keeps such a route open. Returns the steps that it took, and updates `wanted`.
std::vector<model::Step> close_unguarded(const cluster::Session& session, const judge::Resource& stored,
                                         judge::Resource& wanted);

struct GateOptions {
  std::optional<model::EndpointName> endpoint;  // Empty for all.
  std::optional<model::OperatorMode> mode;
  Duration patience{};  // How long a controller gets to apply this run's writes.
};

/// Calls each route that has an external login with no credentials, and opens it only if the call is turned away. Adds
/// its steps to `plan`, and what stays closed to `plan.withheld`. Returns the resource as it is afterwards.
judge::Resource keep_gates(const cluster::Session& session, judge::Resource resource, const GateOptions& options,
                           model::Plan& plan);

}  // namespace sparkops::expose
