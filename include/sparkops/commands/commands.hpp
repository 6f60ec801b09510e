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
};
int run_status(Context& context, const cluster::Selection& selection, const StatusOptions& options);

int run_activity(Context& context, const cluster::Selection& selection);

struct LogsOptions {
  logs::Options reading;
  std::optional<Duration> since;
  bool timestamps = false;
  bool prefix = false;
  std::string folder;  // To save them in.
};
int run_logs(Context& context, const cluster::Selection& selection, LogsOptions options);

struct ForwardOptions {
  std::optional<model::EndpointName> endpoint;  // Empty for all.
  std::optional<int> local_port;                // Of the first.
  std::vector<std::string> addresses;
  std::vector<std::string> program;
};
int run_forward(Context& context, const cluster::Selection& selection, ForwardOptions options);

int run_expose(Context& context, const cluster::Selection& selection, const expose::Options& options);
int run_unexpose(Context& context, const cluster::Selection& selection, const expose::Options& options);

/// `rollout`, and with `restart` or `undo_to` set, `rollout restart` and `rollout undo`.
/// The first `canaries` that get new pods must settle before any other is begun. With none, each settles by itself.
int run_rollout(Context& context, const cluster::Selection& selection, rollout::Options options, int canaries);
int run_rollout_status(Context& context, const cluster::Selection& selection, const rollout::FollowOptions& options);
/// Revision zero lists all.
int run_rollout_history(Context& context, const cluster::Selection& selection, int revision);

int run_doctor(Context& context, const cluster::Selection& selection);

/// Those that can run with no operator.
model::Kinds kinds_with_own_crd(model::Kinds kinds);
/// No kinds is all of those.
int run_setup_crds(Context& context, const std::vector<std::string>& kinds, bool dry_run);
/// `changes` has a null for each key to remove. With none, it shows the defaults.
int run_setup_defaults(Context& context, const Json& changes, bool dry_run);
struct RbacOptions {
  std::optional<rbac::Purpose> purpose;
  std::vector<std::string> secrets;  // That may be read, by name.
};
int run_setup_rbac(Context& context, const cluster::Selection& selection, const RbacOptions& options);
int run_setup_completion(Context& context, std::string folder);
int run_version(Context& context);

}  // namespace sparkops::commands
