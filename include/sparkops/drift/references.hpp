#pragma once

#include <set>
#include <string>
#include <vector>

#include "sparkops/model/workload.hpp"

/// Changes that a pod would get at its next start although its spec is the same: a rewritten Secret or ConfigMap, or a
/// tag that has moved.
namespace sparkops::drift {

/// One such change, with the pods that have not seen it.
struct Outdated {
  enum class Kind { Rewritten, OtherDigest, Unread };
  Kind kind = Kind::Rewritten;
  std::string name;  // "secret/db", or an image.
  std::string had;   // The pods' digest.
  std::string has;   // The newest digest, or the time of the write.
  std::vector<const api::Pod*> pods;

  [[nodiscard]] std::string str() const;
  [[nodiscard]] model::Change change() const;
};

/// The Secrets and ConfigMaps that the running pods read only at their start, other than the resource's own: through
/// variables, subPath mounts and init containers. The kubelet keeps any other mount up to date.
std::set<api::Ref> start_time_references(const model::Snapshot& snapshot);

/// Goes by Snapshot::references, and by the digests that the pods run.
std::vector<Outdated> find_outdated(const model::Snapshot& snapshot);

/// The digest that each image of the pod was resolved to, for those that were pulled.
StringMap digests_of(const api::Pod& pod);

}  // namespace sparkops::drift
