#pragma once

#include "sparkops/commands/context.hpp"
#include "sparkops/expose/expose.hpp"
#include "sparkops/logs/logs.hpp"
#include "sparkops/rbac/rights.hpp"
#include "sparkops/rollout/rollout.hpp"

/// Each command returns its exit code, or throws Error.
namespace sparkops::commands {

struct DiffOptions {
  bool strict = false;   // What cannot be told is a difference.
  bool explain = false;  // Print the evidence.
};
int run_diff(Context& context, const cluster::Selection& selection, const DiffOptions& options);
int run_render(Context& context, const std::vector<std::string>& files);

struct StatusOptions {
  bool watch = false;
  bool probe = false;
  bool wide = false;  // Show the nodes.
};
int run_status(Context& context, const cluster::Selection& selection, const StatusOptions& options);

/// With `idle_for`, it lists only what has been idle for that long.
int run_activity(Context& context, const cluster::Selection& selection, std::optional<Duration> idle_for);

struct LogsOptions {
  logs::Options reading;
  std::optional<Duration> since;
  bool timestamps = false;
  bool prefix = false;
  std::string folder;  // The folder of --save.
};
int run_logs(Context& context, const cluster::Selection& selection, LogsOptions options);

/// With no `file`, the archive is named after the resource and the time.
int run_report(Context& context, const cluster::Selection& selection, std::string file);

struct ForwardOptions {
  std::optional<model::EndpointName> endpoint;  // Empty for all.
  std::optional<int> local_port;                // The local port of the first endpoint.
  std::vector<std::string> addresses;
  std::vector<std::string> program;
};
int run_forward(Context& context, const cluster::Selection& selection, ForwardOptions options);

int run_expose(Context& context, const cluster::Selection& selection, const expose::Options& options);
int run_unexpose(Context& context, const cluster::Selection& selection, const expose::Options& options);

/// `rollout`, and with `restart` or `undo_to` set, `rollout restart` and `rollout undo`. The first `canaries` resources
/// that get new pods must stay up before any other is begun. With no canaries, --settle applies to each resource.
int run_rollout(Context& context, const cluster::Selection& selection, rollout::Options options, int canaries);
int run_rollout_status(Context& context, const cluster::Selection& selection, const rollout::FollowOptions& options);
/// Revision zero lists all.
int run_rollout_history(Context& context, const cluster::Selection& selection, int revision);

struct NodeChoice {
  std::vector<std::string> names;
  std::string labels;
  bool cordoned = false;  // Those that someone else has marked as leaving.
};
int run_drain(Context& context, const NodeChoice& nodes, rollout::Options options);

int run_suspend(Context& context, const cluster::Selection& selection, rollout::Options options);
int run_resume(Context& context, const cluster::Selection& selection, rollout::Options options);

int run_doctor(Context& context, const cluster::Selection& selection);

/// The kinds that can run with no operator.
model::Kinds kinds_with_own_crd(model::Kinds kinds);
/// An empty `kinds` means every kind that can run with no operator.
int run_setup_crds(Context& context, const std::vector<std::string>& kinds, bool dry_run);
/// `changes` has a null for each key to remove. With none, it shows the defaults.
int run_setup_defaults(Context& context, const Json& changes, bool dry_run);
struct RbacOptions {
  std::optional<rbac::Purpose> purpose;
  std::vector<std::string> secrets;  // The names of the Secrets that the Role may read.
};
int run_setup_rbac(Context& context, const cluster::Selection& selection, const RbacOptions& options);
int run_setup_completion(Context& context, std::string folder);
int run_version(Context& context);

}  // namespace sparkops::commands
