#include <algorithm>

#include "rollout/attempt.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/expose/guarding.hpp"
#include "sparkops/judge/overlay.hpp"
#include "sparkops/logs/logs.hpp"

namespace sparkops::rollout {
namespace {

/// The revision before has served, so it needs no trial.
Options for_rollback(const Options& options) {
  return {.plan = {.group = options.plan.group,
                   .max_unavailable = options.plan.max_unavailable,
                   .max_surge = options.plan.max_surge},
          .mode = options.mode,
          .preflight = Preflight::None,
          .force = options.force,
          .disable_eviction = options.disable_eviction,
          .end_actors = options.end_actors,
          .restore_serve = options.restore_serve,
          .log_folder = options.log_folder,
          .is_rollback = true};
}

config::Settings settings_for(const Options& options, config::Settings settings) {
  if (options.idle_for) settings.drain_timeout = {};
  if (settings.strategy == config::Strategy::Auto && (options.preflight != Preflight::Full || !options.wait))
    settings.strategy = config::Strategy::Restart;
  return settings;
}

Result roll_out_or_back(const cluster::Session& session, Reporter& reporter, const judge::Resource& resource,
                        const Options& options, const config::Settings& settings) {
  bookkeeping::Lock lock(session, bookkeeping::lease_of(resource.ref()), settings.lease);
  lock.set_owner(resource.snapshot.wanted);
  std::optional<Run> run(std::in_place, session, lock, reporter, resource, options, settings);
  std::variant<Result, Rollback> ending = attempt(*run);
  if (auto* result = std::get_if<Result>(&ending)) return std::move(*result);

  const auto& [cause, target] = std::get<Rollback>(ending);
  run.emplace(session, lock, reporter, judge::Resource(run->cache.resource()), for_rollback(options), settings);
  run->cache.pin_undo(target);
  try {
    attempt(*run);
  } catch (const Error& error) {
    const std::string way_back = fmt::format("The spec that failed is still stored. `{} --to-revision {}` goes back. ",
                                             resource.ref().command("rollout undo"), target.number);
    throw run->error(error.fault(),
                     fmt::format("the rollout failed ({}), and its rollback to revision {} stopped: {}",
                                 text::cut(cause.cause(), '\n').first, target.number, error.cause()),
                     std::string(text::trim((run->has_stored_spec ? "" : way_back) + error.hint())));
  }
  throw run->error(Fault::Failed,
                   fmt::format("the rollout failed, and revision {} is back: {}", target.number, cause.cause()));
}

/// A deleted resource takes its Lease and its pods with it, and their loss may be the first that a run sees of that.
Error root_cause(kube::Client& client, const judge::Resource& resource, const Error& error) {
  if (!resource.snapshot.stored || error.fault() == Fault::Interrupted || client.runtime().stop_requested())
    return error;
  try {
    const auto live = client.with({.longest_call = std::chrono::seconds(5)}).get(resource.ref());
    return live && live->meta.uid == resource.snapshot.stored->meta.uid ? error
                                                                        : cluster::deleted_meanwhile(resource.ref());
  } catch (const Error&) {
    return error;
  }
}

void prove_external_logins(const cluster::Session& session, judge::Resource resource,
                           std::optional<model::OperatorMode> mode, Result& result) {
  resource.file.reset();
  result.plan.withheld.clear();
  resource = expose::keep_gates(session, cluster::observe_again(session, resource, mode),
                                {.mode = mode, .patience = 2 * route::controller_lag}, result.plan);
  std::ranges::copy(result.plan.withheld, std::back_inserter(result.withheld));
  result.addresses = judge::reconcile(resource).routes.addresses;
}

}  // namespace

Result roll_out(const cluster::Session& session, judge::Resource resource, Options options,
                const config::Settings& settings) {
  options.started = session.runtime().now();
  options.plan.replaces_pods = options.goal != Goal::Resume;
  if (options.goal != Goal::RollOut) options.preflight = Preflight::None;
  // A restart that was cut short may have left a young server, and old workers.
  if (options.older_than && history::read_history(session.client, resource.snapshot.wanted).is_unfinished()) {
    options.older_than.reset();
    options.plan.restart = false;
  }
  if (!options.log_folder.empty() && !options.dry_run)
    logs::make_private_folder(std::filesystem::path(options.log_folder) / resource.ref().ns);
  Reporter reporter(session);
  // A route that lacks its login is closed before anything is waited for.
  std::vector<model::Step> closings;
  if (!options.dry_run && resource.snapshot.stored)
    closings = expose::close_unguarded(session, judge::as_stored(resource), resource);
  Result result;
  try {
    result = roll_out_or_back(session, reporter, resource, options, settings_for(options, settings));
  } catch (const Error& error) {
    const Error cause = root_cause(session.client, resource, error);
    if (reporter.ended.empty()) throw Error(cause);
    const std::string hint = fmt::format("{} It ended {}.", cause.hint(), text::short_list(reporter.ended));
    throw CostlyError({cause.fault(), cause.object(), cause.cause(), std::string(text::trim(hint))}, reporter.ended);
  }
  result.plan.steps.insert(result.plan.steps.begin(), closings.begin(), closings.end());
  if (!closings.empty() && result.outcome == Outcome::Unchanged) {
    result.outcome = Outcome::RolledOut;
    result.message = "up to date";
  }
  result.ended = reporter.ended;
  if (!result.ended.empty()) result.message += "; it ended " + text::short_list(result.ended);
  if (!options.dry_run && options.goal != Goal::Suspend &&
      std::ranges::any_of(result.addresses, &route::Address::has_external_login))
    prove_external_logins(session, std::move(resource), options.mode, result);
  result.duration = session.runtime().since(options.started);
  return result;
}

std::string_view name_of(Outcome outcome) {
  constexpr std::array names{"Unchanged", "RolledOut",  "Applied", "DryRun",    "Skipped", "Deferred",
                             "Failed",    "NotStarted", "Drained", "Suspended", "Resumed"};
  return names.at(static_cast<std::size_t>(outcome));
}

}  // namespace sparkops::rollout
