#pragma once

#include "sparkops/kube/client.hpp"
#include "sparkops/model/snapshot.hpp"

namespace sparkops::cluster {

/// Reads what routes need beyond the survey: Gateways, their classes and their controllers' policies. Each is read
/// once, however many resources want it.
class Lookups {
 public:
  explicit Lookups(kube::Client& client) : client_(client) {}

  /// Fills in Snapshot::lookups. It reads the earlier lookups again too, since a policy that is no longer wanted may
  /// still have to be deleted.
  void fill(model::Snapshot& snapshot);

 private:
  [[nodiscard]] model::RelatedObjects read(const api::Ref& asked) const;

  kube::Client& client_;
  std::map<api::Ref, std::shared_ptr<const model::RelatedObjects>> known_;
};

}  // namespace sparkops::cluster
