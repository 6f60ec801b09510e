#pragma once

#include "sparkops/judge/state.hpp"
#include "sparkops/kube/client.hpp"

namespace sparkops::inspect {

/// Asks Kueue why it has not admitted the resource. It sends no request for a resource that is not waiting.
judge::QueueStatus queue_status(kube::Client& client, const judge::Reconciliation& reconciliation);

/// Whether a LocalQueue is known never to evict one workload for another.
bool never_preempts(kube::Client& client, const api::Ref& queue);

}  // namespace sparkops::inspect
