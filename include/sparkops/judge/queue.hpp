#pragma once

#include "sparkops/judge/reconcile.hpp"

namespace sparkops::judge {

/// The LocalQueue of Kueue's that the resource or its server goes through, or nothing.
std::string queue_of(const Reconciliation& reconciliation);

/// What waits there: the resource, or its server. Null where nothing does.
const api::Metadata* waiting_in_queue(const Reconciliation& reconciliation);

}  // namespace sparkops::judge
