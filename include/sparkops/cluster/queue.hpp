#pragma once

#include "sparkops/judge/reconcile.hpp"
#include "sparkops/kube/client.hpp"

namespace sparkops::cluster {

/// Kueue's own words on why it has not admitted the resource, or why those are unknown. Nothing where it does not wait.
/// Null where the cluster has no Kueue.
std::optional<std::string> why_queued(kube::Client& client, const judge::Reconciliation& reconciliation);

/// Whether a LocalQueue is known never to evict one workload for another.
bool never_preempts(kube::Client& client, const api::Ref& queue);

}  // namespace sparkops::cluster
