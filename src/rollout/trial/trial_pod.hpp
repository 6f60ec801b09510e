#pragma once

#include "rollout/trial/trial_plan.hpp"

/// A trial's pod is as like the real one as is safe.
namespace sparkops::rollout {

/// A pod that nothing selects, that waits for no peer, and that preempts no other. It keeps the harmless labels and
/// the annotations of `like`, which a policy may ask for.
Json isolated(const judge::Reconciliation& reconciliation, const Json& like, Json spec);
/// Makes the pod Ready only once every probe has passed that needs no other pod.
void keep_probes(Trial& trial);

}  // namespace sparkops::rollout
