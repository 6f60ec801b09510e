#pragma once

#include "sparkops/api/pod.hpp"

/// A controller that starts the new server beside the old one deletes the old one whatever it runs. It finds the old
/// one's owner by labels, so a rollout takes those away until the old server has no work.
namespace sparkops::model {

/// What the resource's annotation api::keys::held records.
struct Hold {
  std::string owner;  // The name of the ReplicaSet or the RayCluster.
  bool gets_new_clients = true;

  [[nodiscard]] std::string encode() const;
  bool operator==(const Hold&) const = default;
};

std::optional<Hold> hold_of(const api::Metadata& resource);

class Holding {
 public:
  virtual ~Holding() = default;

  /// The name of a server's owner, of the type in KindInfo::held. Empty for any other pod.
  [[nodiscard]] virtual std::string owner_of(const api::Pod& pod) const = 0;
  /// The merge patch that hides the owner from the controller, or gives it back.
  [[nodiscard]] virtual Json patch_for(const api::Object& owner, bool is_held) const = 0;
  /// Whether the controller goes on using a hidden owner. Otherwise it makes another, unless it is under a Brake.
  [[nodiscard]] virtual bool is_used_while_held() const { return false; }
  /// What a Service must also select, to lead to that owner's server alone. Empty where the controller switches them.
  [[nodiscard]] virtual StringMap pin_to(const std::string& /*owner*/) const { return {}; }
};

}  // namespace sparkops::model
