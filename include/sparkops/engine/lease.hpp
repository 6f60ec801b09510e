#pragma once

#include <atomic>
#include <thread>

#include "sparkops/engine/session.hpp"
#include "sparkops/engine/settings.hpp"

namespace sparkops::engine {

/// "sparkops-raycluster-demo", for the Lease and the history of a resource.
std::string bookkeeping_name(const api::Ref& resource);
/// Who holds a Lease, or nothing if it has lapsed. Ages are the API server's, so no clock of ours or theirs counts.
std::string live_holder(const api::Object& lease, Time server_time);

/// One run at a time. The Lease is taken on first need, renewed in the background, and deleted at the end.
class Lock {
 public:
  Lock(Session session, api::Ref lease, LeaseTimes times, Duration patience);
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock();

  /// A killed run's Lease then goes with that object.
  void set_owner(const api::Object& owner) { owner_ = owner; }

  /// Waits until nobody holds it, naming the holder. True if it had to wait.
  bool await_free();
  /// Takes it unless it is held already. True if it had to wait. Throws once it has been lost.
  bool acquire();
  [[nodiscard]] bool held() const { return renewer_.joinable(); }

 private:
  std::optional<api::Object> wait_for_turn(bool& waited);
  [[nodiscard]] Json manifest(const std::string& resource_version) const;
  void keep_renewing();

  Session session_;
  api::Ref ref_;
  LeaseTimes times_;
  Duration patience_;
  std::string identity_;
  std::optional<api::Object> owner_;
  api::Metadata lease_;
  Time acquired_;
  std::atomic<Time> renewed_{};
  std::atomic<bool> lost_ = false;
  std::atomic<bool> releasing_ = false;
  std::thread renewer_;
};

}  // namespace sparkops::engine
