#pragma once

#include "rollout/monitor.hpp"
#include "rollout/run.hpp"
#include "sparkops/engine/tracker.hpp"

namespace sparkops::rollout {

/// The writes of a rollout that is under way, other than evictions. Each returns true if it changed something that
/// the next plan must see.
class PodWriter {
 public:
  PodWriter(const Run& run, engine::Tracker& tracker) : run_(run), tracker_(tracker) {}

  /// With no operator.
  bool write_status(const engine::Reconciliation& pass);
  /// False when the resource has changed since the plan was made.
  bool try_status(const engine::Reconciliation& pass, const Json& status);
  /// ConfigMaps, Services and routes.
  bool take_steps(const engine::Reconciliation& pass);
  bool delete_surplus(const engine::Reconciliation& pass, Scope& scope);
  /// With no operator. Workers wait for a server that is there to stay.
  bool create_missing(const engine::Reconciliation& pass, const Scope& scope, bool server_stays);
  /// Checks that a successor was made from the new spec, and stamps it.
  void verify(const engine::JudgedSet& set, const engine::JudgedPod& successor, const api::Ref& resource);

  [[nodiscard]] bool wrote() const { return wrote_; }
  /// The application's time to live was over.
  [[nodiscard]] bool deleted_resource() const { return deleted_resource_; }

 private:
  /// False when another run had the Lease meanwhile, so that the plan is out of date.
  bool may_write();
  bool create(const engine::Reconciliation& pass, const engine::JudgedSet& set, Json pod);

  const Run& run_;
  engine::Tracker& tracker_;
  bool wrote_ = false;
  bool deleted_resource_ = false;
  bool status_forbidden_ = false;
  std::pair<Json, Json> last_status_;  // As it was wanted, and as it was stored.
  std::map<api::Ref, Json> taken_;
  std::optional<Stopwatch> turned_down_;
};

}  // namespace sparkops::rollout
