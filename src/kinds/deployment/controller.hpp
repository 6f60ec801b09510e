#pragma once

#include <set>

#include "sparkops/model/kind.hpp"

namespace sparkops::deployment {

inline constexpr api::Type deployment_type{"apps", "v1", "Deployment", "deployments"};
inline constexpr api::Type stateful_set_type{"apps", "v1", "StatefulSet", "statefulsets"};

inline constexpr api::Type replica_set_type{"apps", "v1", "ReplicaSet", "replicasets"};
inline const std::string template_hash_label = "pod-template-hash";

/// What Kubernetes' two controllers do with a template, and where they differ.
struct Controller {
  bool overlaps = false;             // A new pod starts before the old one stops.
  bool rolls_without_surge = false;  // A Deployment stops some of its old pods first, and the others later.
  std::string holds_back;            // Why it would leave the pods as they are, if it would.
  std::set<std::string> old_pods;    // By uid: those of an earlier template than the stored one.
  bool has_seen_spec = true;         // Until it has, its status says nothing of the pods.
  std::string awaited;
  std::optional<model::Setback> setback;
};

int replicas_in(const Json& spec);
Controller controller_of(const model::Snapshot& snapshot);

/// The name that the pod's ReplicaSet has, if that Deployment made it.
std::string replica_set_of(const api::Object& deployment, const api::Pod& pod);
/// Whether the resource's controller made the pod. Its selector can pick others too, such as executors.
bool is_server_of(const api::Object& resource, const api::Pod& pod);

}  // namespace sparkops::deployment
