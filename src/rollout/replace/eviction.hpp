#pragma once

#include "rollout/stages.hpp"

/// The only way by which a pod that may hold work is taken away.
namespace sparkops::rollout {

/// Evicts those of the wave that are still there, once `drain` allows it. Done when none is left.
Pending evict(Rollout& rollout, const Wave& wave, const Drainer::Poll& drain);
/// Counts those of the wave that are seen to go. The answer to an eviction may have been lost, and others delete pods
/// too.
void note_departed(Rollout& rollout, const Wave& wave);
/// Throws a transient error while a PodDisruptionBudget would hold the pod. It sends a dry run.
void require_evictable(Run& run, const api::Ref& pod, const std::string& uid);

}  // namespace sparkops::rollout
