#pragma once

#include <atomic>

#include "sparkops/cluster/session.hpp"
#include "sparkops/config/settings.hpp"

namespace sparkops::bookkeeping {

/// "sparkops-raycluster-demo", for the Lease and the history of a resource.
std::string bookkeeping_name(const api::Ref& resource);
api::Ref lease_of(const api::Ref& resource);

/// The name of the user who holds a Lease, or nothing if the Lease has lapsed. Its age is measured by the API server's
/// clock alone.
std::string live_holder(const api::Object& lease, Time server_time);

enum class Tenure {
  NotHeld,
  Held,
  Doubtful,  // The Lease was not renewed in time. The next renewal shows whether another run took it.
  Lost,
};

/// A Lease that lets one run write at a time. It is renewed in the background, and deleted at the end.
class Lock {
 public:
  Lock(const cluster::Session& session, api::Ref lease, config::LeaseTimes times);
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock();

  /// Gives the Lease an owner, so that one left by a killed run is garbage-collected with that object.
  void set_owner(const api::Object& owner) { owner_ = owner; }
  [[nodiscard]] const api::Ref& ref() const { return ref_; }
  [[nodiscard]] Tenure tenure() const;
  /// Throws unless the Lease is Held. It is called before every write.
  void require_held() const;

  /// The user whose run holds the Lease, if that is not this run. Empty too where the Lease may not be read.
  std::string rival();
  /// Tries once to take the Lease. Returns its holder, or nothing once this run holds it.
  std::string try_acquire();

  /// These wait until the Lease is free or ours, and print its holder. They return true if they had to wait.
  bool await_free(Duration patience);
  bool acquire(Duration patience);

 private:
  bool wait_for_turn(Duration patience, const std::function<std::string()>& holder);
  [[nodiscard]] bool is_ours(const api::Object& lease) const;
  [[nodiscard]] Json manifest(const std::string& resource_version) const;
  void hold(const api::Object& lease);
  void renew();

  kube::Client client_;
  Console console_;
  api::Ref ref_;
  config::LeaseTimes times_;
  std::string identity_;  // Empty until the first attempt, so that a run which only reads asks for no user name.
  std::optional<api::Object> owner_;
  std::string uid_;
  Time acquired_;
  std::atomic<Time> renewed_{};
  std::atomic<bool> lost_ = false;
  std::atomic<bool> releasing_ = false;
  std::unique_ptr<Task> renewer_;
};

}  // namespace sparkops::bookkeeping
