#pragma once

#include "rollout/reconcile/routes.hpp"
#include "rollout/reconcile/successors.hpp"
#include "rollout/reconcile/takeover.hpp"
#include "sparkops/base/interrupt.hpp"

namespace sparkops::rollout {

/// Makes the writes of a rollout that is under way, other than evictions. Each poll plans afresh from the watches and
/// makes the next write that is due, so it does not matter where an earlier run was killed.
class Reconciler {
 public:
  Reconciler(Run& run, Monitor& monitor);

  Expectations expectations;
  RouteReconciler routes;
  Successors successors;
  Takeover takeover;

  /// Done when the view shows all of our writes and no other is due. No worker is created for a server that
  /// `is_server_next` to go. Without the Lease it only looks.
  Pending reconcile(bool is_server_next = false);
  /// Writes over the view's version of the resource, or not at all.
  void write_status(const Json& status);

  /// A server is evicted. Ctrl-C must not leave the resource without one, or with old workers that would join the next,
  /// so it takes effect only after `release_server`.
  void owe_server();
  /// Does nothing while the server is still ours to create.
  void release_server();

 private:
  Pending sync_status();
  Pending delete_finished_pods();
  Pending create_missing_pods(bool does_server_stay);
  void create(const judge::JudgedSet& set, Json pod);

  Run& run_;
  Monitor& monitor_;
  PodCreator creator_;
  int pods_created_ = 0;
  Json status_wanted_;  // At our last write,
  Json status_stored_;  // and what the API server made of it.
  bool is_status_forbidden_ = false;
  std::optional<interrupt::Shield> owed_server_;
};

}  // namespace sparkops::rollout
