#pragma once

#include "sparkops/model/hold.hpp"
#include "sparkops/model/snapshot.hpp"

namespace sparkops::deployment {

/// A Deployment's old server is held by its ReplicaSet, which goes on looking after the pod meanwhile.
class ReplicaSetHolding final : public model::Holding {
 public:
  explicit ReplicaSetHolding(const model::Snapshot& snapshot)
      : snapshot_(snapshot), hold_(model::hold_of(snapshot.wanted.meta)) {}

  [[nodiscard]] std::string owner_of(const api::Pod& pod) const override;
  [[nodiscard]] Json patch_for(const api::Object& owner, bool is_held) const override;
  [[nodiscard]] StringMap pin_to(const std::string& owner) const override;

  /// Whether it is a held server that gets no new clients, or an executor of one.
  [[nodiscard]] bool is_retired(const api::Pod& pod) const;
  /// Whether it is a held server that new clients are still to reach.
  [[nodiscard]] bool keeps_clients(const api::Pod& pod) const;
  /// What keeps our routes on a held server until its clients are sent on.
  [[nodiscard]] StringMap detour() const;

 private:
  const model::Snapshot& snapshot_;
  std::optional<model::Hold> hold_;
};

}  // namespace sparkops::deployment
