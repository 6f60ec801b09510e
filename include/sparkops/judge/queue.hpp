#pragma once

#include "sparkops/judge/reconcile.hpp"

namespace sparkops::judge {

/// The Kueue LocalQueue of the resource or of its server. Empty if there is none.
std::string queue_of(const Reconciliation& reconciliation);

/// The object that waits in a Kueue queue: the resource, or its server pod. Null if neither waits.
const api::Metadata* waiting_in_queue(const Reconciliation& reconciliation);

}  // namespace sparkops::judge
