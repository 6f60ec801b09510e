#pragma once

#include "sparkops/config/settings.hpp"
#include "sparkops/expose/proof.hpp"

namespace sparkops::expose {

struct Options {
  std::optional<model::EndpointName> endpoint;  // Empty for all.
  std::optional<model::RouteConfig> flags;
  std::vector<std::string> removed_annotations;
  std::optional<model::OperatorMode> mode;
  bool wait = true;
  bool dry_run = false;
};

struct Result {
  model::Plan plan;  // The steps that were taken, or would be, and those held back.
  std::vector<ProvenAddress> addresses;
  bool declared = false;  // Some source declares a route, even if only to turn it off.
};

/// Records the route config, takes the steps that disrupt nothing, and proves the addresses.
Result expose(const cluster::Session& session, judge::Resource resource, const Options& options,
              const config::Settings& settings);
/// Removes the routes, and records an opt-out where the spec or the defaults would bring them back.
Result unexpose(const cluster::Session& session, judge::Resource resource, const Options& options);

}  // namespace sparkops::expose
