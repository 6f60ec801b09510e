#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>

#include "sparkops/api/usage.hpp"
#include "sparkops/cluster/session.hpp"
#include "sparkops/config/settings.hpp"
#include "sparkops/judge/reconcile.hpp"
#include "sparkops/judge/state.hpp"

namespace sparkops::rollout {

enum class Preflight { Full, Image, None };

enum class Goal { RollOut, Suspend, Resume };

struct Options {
  Goal goal = Goal::RollOut;
  judge::PlanOptions plan;
  std::optional<model::OperatorMode> mode;
  std::string image;
  std::optional<int> undo_to;  // Zero is the revision before the current one.
  Preflight preflight = Preflight::Full;
  bool dry_run = false;
  bool wait = true;
  bool force = false;             // Do not wait for running work.
  bool disable_eviction = false;  // Delete pods, in spite of PodDisruptionBudgets.
  /// Where this is empty, a run rolls back only if it stored the spec, and what it made is seen to be broken.
  std::optional<bool> rollback_on_failure;
  std::set<std::string> end_actors;  // See model::Waiver.
  bool restore_serve = false;
  std::string log_folder;              // Where the logs of the pods that go are saved. Empty for nowhere.
  Duration settle{};                   // How long the new pods must stay up.
  bool rotate_token = false;           // With a restart of every pod.
  Time started;                        // Set by `roll_out`. It is the time in the restartedAt annotation.
  bool is_rollback = false;            // A rollback undoes only the plan's group, if that names one.
  std::optional<Duration> idle_for;    // Suspend only a server that has been idle for this long, and wait for nothing.
  std::optional<Duration> older_than;  // Restart only a server that has run for this long.
  bool ignores_window = false;
  /// Asked before a restart is prepared. False puts the resource off to a later run.
  std::function<bool()> may_restart;
  /// For a drain: why a resource's successors may not fit, by judge::Room. It counts where the scheduler cannot be
  /// asked.
  std::map<api::Ref, std::string> doubts_about_room;

  [[nodiscard]] bool is_drain() const { return plan.leaving_nodes.has_value(); }
  [[nodiscard]] std::string force_hint() const {
    return goal == Goal::Suspend ? "--force stops it anyway." : "--force restarts it anyway.";
  }
};

enum class Outcome {
  Unchanged,
  RolledOut,
  Applied,
  DryRun,
  Skipped,
  Deferred,
  Failed,
  NotStarted,
  Drained,
  Suspended,
  Resumed
};

struct Result {
  api::Ref resource;
  Outcome outcome = Outcome::NotStarted;
  std::string message;
  int revision = 0;
  model::Plan plan;  // As it was before the first write.
  judge::State state = judge::State::Pending;
  int stale_pods = 0;
  std::vector<route::Address> addresses;
  std::vector<model::Refusal> withheld;  // The routes that were not made.
  Duration duration{};
  bool has_settled = false;         // The resource got new pods, and they were watched for Options::settle.
  std::vector<std::string> ended;   // The sessions, queries, jobs and actors that went with the old pods.
  api::Footprint freed;             // By a suspension.
  std::optional<Time> next_window;  // Where it is Deferred until then.
};

/// The error of a rollout that had already ended something of its users'.
struct CostlyError : Error {
  CostlyError(const Error& error, std::vector<std::string> names) : Error(error), ended(std::move(names)) {}
  std::vector<std::string> ended;
};

std::string_view name_of(Outcome outcome);

/// Applies the whole plan for one resource, and waits. Throws Error, with a hint that says how things stand.
Result roll_out(const cluster::Session& session, judge::Resource resource, Options options,
                const config::Settings& settings);

struct FollowOptions {
  std::optional<model::OperatorMode> mode;
  bool watch = true;
  int revision = 0;    // Fail unless this is the latest. Zero is any.
  Duration timeout{};  // Zero is none.
};

/// Watches until the resource is current and serves, or its job has ended. Writes nothing.
judge::Standing follow(const cluster::Session& session, const judge::Resource& resource, const FollowOptions& options);

/// Who is rolling the resource out now. Empty for nobody, or where Leases may not be read.
std::string lease_holder(kube::Client& client, const api::Ref& resource);

}  // namespace sparkops::rollout
