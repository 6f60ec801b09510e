#pragma once

#include "rollout/trial/trial_plan.hpp"

/// A trial's pod is as like the real one as is safe.
namespace sparkops::rollout {

/// Nothing selects it, it waits for no peer, and it pushes no other pod out. It keeps the other labels and
/// the annotations of `like`, which a policy may ask for.
Json isolated(const judge::Reconciliation& reconciliation, const Json& like, Json spec);
/// Has every probe that can pass alone stand between the pod and Ready.
void keep_probes(Trial& trial);

}  // namespace sparkops::rollout
