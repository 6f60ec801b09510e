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
  Doubtful,  // It was not renewed in time. The next renewal shows whether anyone took it meanwhile.
  Lost,
};

/// One run at a time. The Lease is renewed in the background, and deleted at the end.
class Lock {
 public:
  Lock(const cluster::Session& session, api::Ref lease, config::LeaseTimes times);
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock();

  /// A killed run's Lease then goes with that object.
  void set_owner(const api::Object& owner) { owner_ = owner; }
  [[nodiscard]] const api::Ref& ref() const { return ref_; }
  [[nodiscard]] Tenure tenure() const;
  /// Throws unless it is Held. It stands before every write.
  void require_held() const;

  /// Another run that holds it, if any. A run with nothing to write needs no right to ask.
  std::string rival();
  /// One attempt. Returns the run that holds it, or nothing when we now do.
  std::string try_acquire();

  /// These wait, naming the holder, and return true if they had to.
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
