#pragma once

#include <memory>
#include <string>
#include <vector>

#include "sparkops/drift/witnesses.hpp"
#include "sparkops/judge/resource.hpp"
#include "sparkops/judge/stamp.hpp"
#include "sparkops/route/route.hpp"

namespace sparkops::judge {

/// A number of replicas, or a share of them.
struct Allowance {
  int value = 25;
  bool percent = true;

  /// Throws Fault::Usage.
  static Allowance parse(std::string_view flag, std::string_view text);
  /// Rounded down, and at least one unless it is zero.
  [[nodiscard]] int of(int replicas) const;
};

struct PlanOptions {
  std::string group;  // Replace only this group's pods.
  Allowance max_unavailable;
  Allowance max_surge{0};
  bool prune = false;
  bool restart = false;       // Replace pods that are in sync too.
  bool replaces_pods = true;  // `resume` leaves a stale pod to the next rollout.
  bool may_rerun = false;     // A job was named, with consent to end its run and start another.
  /// By uid: pods that were current when a rollout was approved. The rollout's own write of the spec does not make them
  /// stale.
  std::set<std::string> cleared;
  /// By uid: pods that a rollout has marked for a restart. A read that lags may not show the mark.
  std::set<std::string> marked;
  /// Only a drain has these, and it may have none. A server or a worker on one of them is replaced.
  std::optional<std::set<std::string>> leaving_nodes;

  [[nodiscard]] bool is_on_leaving_node(const api::Pod& pod) const {
    return leaving_nodes && leaving_nodes->contains(pod.node);
  }
};

struct JudgedPod {
  const model::Member* member = nullptr;
  const api::Pod* pod = nullptr;
  model::Verdict verdict = model::Verdict::Same;
  std::vector<drift::Finding> findings;  // The differences that are drift, or may be.
  std::vector<std::string> reasons;      // Why it is stale: it differs, or is presumed to. Empty when it is not.
  std::optional<Stamp> stamp;
  bool seen_by_operator = false;  // An operator that recreates pods by itself would notice the edit.
  /// For a pod with no stamp that matches the stored spec while another is pending: the stamp of the stored spec.
  std::optional<Stamp> earned;

  [[nodiscard]] bool stale() const { return !reasons.empty(); }
  /// The findings that make it stale.
  [[nodiscard]] std::vector<model::Change> changes() const;
  /// Active, and neither superseded nor about to be deleted for good.
  [[nodiscard]] bool counts() const { return pod->active() && member->surplus.empty() && !member->is_superseded; }
};

struct JudgedSet {
  std::string name;
  model::Role role = model::Role::Worker;
  const model::PodTemplate* wanted = nullptr;  // Null for a set that was removed from the spec.
  std::vector<JudgedPod> pods;
  const model::PodSet* live = nullptr;
  const api::Pod* dry_run_like = nullptr;  // A pod on which a dry run would settle a doubt.

  /// In pods, not replicas. Only active pods are ready, current or stale.
  [[nodiscard]] std::int64_t wanted_count() const;
  [[nodiscard]] int active_count() const;
  [[nodiscard]] int ready_count() const;
  [[nodiscard]] int current_count() const;
  [[nodiscard]] int stale_count() const { return active_count() - current_count(); }
  [[nodiscard]] int finished_count() const;
};

/// A pod to create as a dry run, which shows what admission does to it.
struct DryRun {
  std::string key;  // In Snapshot::dry_runs.
  Json pod;
  std::string creator;  // The field manager of the pods that it is about.
};

enum class LoginChange { None, TurnedOn, TurnedOff };

/// A resource, rendered and planned. It points into its resource, which must outlive it.
struct Reconciliation {
  const Resource* resource = nullptr;
  std::unique_ptr<model::Workload> workload;
  model::Desired desired;
  model::Assessment assessment;
  std::vector<model::Endpoint> endpoints;
  route::Routes routes;
  std::vector<JudgedSet> sets;  // The server's first.
  model::Plan plan;
  std::vector<DryRun> dry_runs;  // The dry runs that would settle a doubt, and have not been sent yet.

  [[nodiscard]] const model::Snapshot& snapshot() const { return resource->snapshot; }
  [[nodiscard]] const model::ByController* controller() const { return assessment.controller(); }
  /// Whether storing the spec is what replaces the plan's pods, so that we evict none.
  [[nodiscard]] bool operator_replaces() const {
    return !std::holds_alternative<model::ByEviction>(assessment.replacer) && plan.restarts() > 0;
  }
  [[nodiscard]] const JudgedSet& servers() const { return sets.front(); }
  /// Null for a kind whose server starts none.
  [[nodiscard]] const JudgedSet* executors() const;
  /// The server's main endpoint, which has its login.
  [[nodiscard]] const model::Endpoint& main_endpoint() const { return endpoints.front(); }
  /// What a restart would do to the token login of the running server.
  [[nodiscard]] LoginChange login_change() const;
  /// The active server that clients are sent to. A kind may have several, or none.
  [[nodiscard]] const api::Pod* server() const;
  /// The old server that a rollout keeps from its controller, if the resource records one.
  [[nodiscard]] std::optional<model::Hold> hold() const {
    return workload->holding() != nullptr ? model::hold_of(snapshot().wanted.meta) : std::nullopt;
  }
  /// Its pods, those that are being deleted too.
  [[nodiscard]] std::vector<const api::Pod*> held_servers() const;
  /// Every active server that may have work: also a stand-in and a held one, whose sessions end in their own time.
  [[nodiscard]] std::vector<const api::Pod*> all_servers() const;
  /// Whether a rollout has stopped the controller, and is still to let it go on.
  [[nodiscard]] bool is_braked() const {
    return controller() != nullptr && snapshot().stored && model::is_braked(snapshot().stored->meta);
  }
  /// Whether a rollout keeps an old server from its controller, by a hold or a brake.
  [[nodiscard]] bool keeps_old_server() const { return hold() || is_braked(); }
  /// The Services that a rollout has paused for a switch.
  [[nodiscard]] std::vector<const api::Object*> paused_services() const;
  /// The pod that new clients should reach: the server, or its stand-in.
  [[nodiscard]] const api::Pod* serving_pod() const {
    return snapshot().serving_stand_in() != nullptr ? snapshot().serving_stand_in() : server();
  }
  /// Whether there is no server, and no operator to make one. Old workers then serve nobody, and must be gone before we
  /// create the server, or they would join it.
  [[nodiscard]] bool lacks_server() const {
    return server() == nullptr && snapshot().mode == model::OperatorMode::Absent;
  }
  /// Whether the operator may still start another attempt of the application. With no operator, nothing does.
  [[nodiscard]] bool may_restart() const {
    return assessment.lifecycle && !assessment.lifecycle->ended && snapshot().mode == model::OperatorMode::Present;
  }
  /// Whether every pod of the set must be Ready. Under a controller the workers need not be, since a Serve worker is
  /// Ready only while it holds a replica.
  [[nodiscard]] bool needs_all_ready(const JudgedSet& set) const {
    return controller() == nullptr || set.role != model::Role::Worker;
  }
  [[nodiscard]] const JudgedSet* set_named(std::string_view name) const;
};

/// Pure. Throws Fault::Input for a spec that cannot be read, or that breaks a rule and is to be stored. The error names
/// the field and, for a file, the line.
Reconciliation reconcile(const Resource& resource, const PlanOptions& options = {});
Reconciliation reconcile(Resource&& resource, const PlanOptions& options = {}) = delete;

/// Kind::load, with errors as `reconcile` gives them.
std::unique_ptr<model::Workload> load_workload(const Resource& resource);

/// See Resource::lacks_mark.
model::Refusal refusal_to_write(const api::Ref& resource);
/// See model::ClusterWide.
model::Refusal refusal_to_make_pods(const api::Ref& resource);

/// Adds to the spec what its route configs need, as `rollout` would store it.
void add_login_edits(Resource& resource);

}  // namespace sparkops::judge
