#pragma once

#include "sparkops/expose/expose.hpp"

/// What `expose` and `unexpose` record in our annotation. Nothing here writes to the cluster.
namespace sparkops::expose {

struct Intent {
  bool changes_route = false;
  bool withdraws = false;  // Consent is taken back from a route that was asked for.
};

/// Throws Fault::Refused for flags that the endpoint or the cluster does not take.
Intent record_route_config(judge::Resource& resource, const Options& options);
/// Whether --allow-unauthenticated=false is the only flag.
bool only_withdraws(const Options& options);
void record_removal(judge::Resource& resource, const Options& options);
bool is_declared(const judge::Reconciliation& reconciliation, const Options& options);

inline bool concerns(const Options& options, model::EndpointName endpoint) {
  return !options.endpoint || *options.endpoint == endpoint;
}

}  // namespace sparkops::expose
