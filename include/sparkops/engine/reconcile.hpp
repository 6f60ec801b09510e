#pragma once

#include <memory>
#include <string>
#include <vector>

#include "sparkops/engine/observe.hpp"
#include "sparkops/engine/stamp.hpp"
#include "sparkops/route/route.hpp"

namespace sparkops::engine {

/// A number of replicas, or a share of them.
struct Allowance {
  int value = 25;
  bool percent = true;

  /// Throws Fault::Usage.
  static Allowance parse(std::string_view text);
  /// Rounded down, and at least one.
  [[nodiscard]] int of(int replicas) const;
};

struct PlanOptions {
  std::string group;  // Replace only this group's pods.
  Allowance max_unavailable;
  bool prune = false;
  bool restart = false;  // Replace pods that are in sync too.
};

struct JudgedPod {
  const model::Member* member = nullptr;
  const api::Pod* pod = nullptr;
  std::vector<model::Change> changes;
  std::vector<std::string> reasons;  // Why it is stale. Empty when it is current.
  bool stamped = false;
  bool seen_by_operator = false;  // An operator that replaces pods by itself would notice why.
  /// For a pod with no stamp that matches the stored spec while another is pending: the stamp that it deserves.
  std::optional<Stamp> earned;

  [[nodiscard]] bool stale() const { return !reasons.empty(); }
  /// Active, and not about to be deleted for good.
  [[nodiscard]] bool counts() const { return pod->active() && member->surplus.empty(); }
};

struct JudgedSet {
  std::string name;
  model::Role role = model::Role::Worker;
  const model::PodTemplate* wanted = nullptr;  // Null for a set that was removed from the spec.
  std::vector<JudgedPod> pods;
  const std::vector<Json>* missing = nullptr;

  /// In pods, not replicas. Only active pods are ready, current or stale.
  [[nodiscard]] int wanted_count() const;
  [[nodiscard]] int active_count() const;
  [[nodiscard]] int ready_count() const;
  [[nodiscard]] int current_count() const;
  [[nodiscard]] int stale_count() const { return active_count() - current_count(); }
  [[nodiscard]] int finished_count() const;
};

/// One pass of render and plan. It points into its subject, which must outlive it.
struct Reconciliation {
  const Subject* subject = nullptr;
  std::unique_ptr<model::Workload> workload;
  model::Desired desired;
  model::Assessment assessment;
  std::vector<model::Endpoint> endpoints;
  route::Routes routes;
  std::vector<JudgedSet> sets;  // The server's first.
  model::Plan plan;
  bool operator_replaces = false;  // The plan's replacements are the operator's to make.

  [[nodiscard]] const model::Snapshot& snapshot() const { return subject->snapshot; }
  /// The active server pod, if there is one.
  [[nodiscard]] const api::Pod* server() const;
  /// There is none until we make it, so old workers serve nobody, and must not be there to join it.
  [[nodiscard]] bool lacks_server() const {
    return server() == nullptr && snapshot().mode == model::OperatorMode::Absent;
  }
  [[nodiscard]] const JudgedSet* set_named(std::string_view name) const;
};

/// Pure. Throws Fault::Input for a resource that is not valid, naming it and, for a file, the line.
Reconciliation reconcile(const Subject& subject, const PlanOptions& options = {});
Reconciliation reconcile(Subject&& subject, const PlanOptions& options = {}) = delete;

/// Kind::load, with errors as `reconcile` gives them.
std::unique_ptr<model::Workload> load_workload(const Subject& subject);

/// Adds to the spec what its wishes to expose need, as `rollout` would store it.
void add_wished_edits(Subject& subject);

}  // namespace sparkops::engine
