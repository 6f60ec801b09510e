#pragma once

#include "kinds/ray/spec.hpp"

/// A trial's nodes are those that their creator would make, in a cluster of their own.
namespace sparkops::ray {

/// Why a second head of this spec cannot run, or nothing.
std::string why_no_trial_head(const Spec& spec);
Json trial_head(const Spec& spec, const model::Snapshot& snapshot);
/// Only for a group whose `ray start` is generated: no other can be told which head to join.
Json trial_worker(const Spec& spec, const model::Snapshot& snapshot, Group group);

}  // namespace sparkops::ray
