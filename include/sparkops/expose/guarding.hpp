#pragma once

#include "sparkops/cluster/session.hpp"
#include "sparkops/judge/reconcile.hpp"

/// What every run that writes does for the safety of a resource's routes, whatever else it is about.
namespace sparkops::expose {

/// Deletes the routes that lack their login, consent or TLS, both as the resource is `stored` and as it is `wanted`.
/// It comes first, so that nothing else that is wrong keeps one open. Returns the steps that it took, which
/// `wanted` then no longer needs.
std::vector<model::Step> close_unguarded(const cluster::Session& session, const judge::Resource& stored,
                                         judge::Resource& wanted);

struct GateOptions {
  std::optional<model::EndpointName> endpoint;  // Empty for all.
  std::optional<model::OperatorMode> mode;
  Duration patience{};  // For a controller to take up what this run has written.
};

/// Calls each route that has an external login as a stranger would, and opens or seals it by the answer. Adds its
/// steps to `plan`, and what stays closed to `plan.withheld`. Returns the resource as it is afterwards.
judge::Resource keep_gates(const cluster::Session& session, judge::Resource resource, const GateOptions& options,
                           model::Plan& plan);

}  // namespace sparkops::expose
