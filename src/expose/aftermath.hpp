#pragma once

#include "sparkops/expose/expose.hpp"

namespace sparkops::expose {

/// The addresses of the endpoints that the run is about. They have not been called yet.
std::vector<ProvenAddress> addresses_in(const judge::Reconciliation& reconciliation, const Options& options);
/// After the writes of `expose`: waits for what they began, and calls the addresses.
void see_through(const cluster::Session& session, const judge::Reconciliation& reconciliation, const Options& options,
                 Duration timeout, Result& result);

}  // namespace sparkops::expose
