#pragma once

#include "kinds/deployment/controller.hpp"

/// How Kubernetes is kept from deleting a server that a rollout has not just seen to be idle.
namespace sparkops::deployment {

/// A Deployment is paused until its old ReplicaSet is held. A StatefulSet of several replicas gets a partition.
std::optional<model::Brake> brake_for(const model::Snapshot& snapshot, const Controller& controller);
/// A StatefulSet's last old pod.
std::optional<model::Turn> next_turn(const model::Snapshot& snapshot, const Controller& controller);
/// Why the pending spec would have Kubernetes delete servers one after another, where no brake can hold the later ones.
std::optional<model::Refusal> unguarded_turns(const model::Snapshot& snapshot, const Controller& controller,
                                              bool has_new_template);

}  // namespace sparkops::deployment
