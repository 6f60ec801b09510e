#include "rollout/lock.hpp"

#include <algorithm>

#include "rollout/checks/checks.hpp"
#include "sparkops/base/format.hpp"

namespace sparkops::rollout {
namespace {

/// Polls until `rival` names nobody. Returns whether it had to wait.
bool wait_for_rival(Run& run, const std::function<std::string()>& rival) {
  const config::Settings& settings = run.settings;
  // That is long enough for a killed run's Lease to lapse.
  const Duration patience = std::max(settings.timeout, settings.lease.duration * 3 / 2);
  const Time began = run.now();
  bool has_waited = false;
  run.wait_until([&]() -> Pending {
    const std::string holder = rival();
    if (holder.empty()) return done;
    if (settings.timeout > Duration::zero() && run.since(began) >= patience)
      throw Error(Fault::Timeout, run.lock.ref().str(),
                  fmt::format("is still held by {} after {}", holder, format_duration(patience)),
                  "Nothing was changed. Try again later.");
    has_waited = true;
    run.restart_timeout();
    return Wait{fmt::format("the rollout of {}, which holds {}", holder, run.lock.ref().brief()),
                settings.lease.retry_every};
  });
  return has_waited;
}

/// Why a resource that was chosen as one of many is passed over. It is empty where it is not.
std::string reason_to_skip(const Run& run) {
  const judge::Reconciliation& current = run.current();
  if (current.resource->named || run.options.is_drain()) return {};
  if (run.snapshot().wanted.meta.deleting) return "it is being deleted";
  if (current.resource->lacks_mark && stores_resource(current.plan)) {
    const model::Refusal why = judge::refusal_to_write(run.ref());
    return why.cause + ". " + why.hint;
  }
  if (run.options.plan.restart && current.assessment.type != model::WorkloadType::Server)
    return "it runs once, and is never restarted";
  return {};
}

void require_rights(Run& run, const Features& features) {
  require(run, rights_check([&] {
            std::vector<kube::Access> rights;
            for (const auto& feature : features) std::ranges::copy(feature->rights(), std::back_inserter(rights));
            return rights;
          }));
}

void print_plan_notes(Run& run) {
  const model::Plan& plan = run.current().plan;
  run.reporter.notes(plan.notes);
  for (const model::Doubt& doubt : plan.doubts) run.reporter.note("unknown: " + doubt.str());
  std::set<std::string> held_sets;
  for (const model::Step& step : plan.steps) {
    if (!step.held_back) continue;
    if (step.part == model::Part::Support && step.target.type != api::types::pod && step.target != run.ref())
      run.reporter.warning(fmt::format("{}; it is held back {}", step.reasons.front(), *step.held_back));
    if (step.part == model::Part::Pods && held_sets.insert(step.set).second)
      run.reporter.note(fmt::format("{} is held back {}: {}", step.set, *step.held_back, step.reasons.front()));
  }
}

}  // namespace

void take_turn(Run& run, const Features& features, bool must_hold) {
  const Options& options = run.options;
  if (!options.dry_run && wait_for_rival(run, [&] { return run.lock.rival(); })) run.reread();
  while (true) {
    if (std::string reason = reason_to_skip(run); !reason.empty()) throw Declined(Outcome::Skipped, std::move(reason));
    for (const auto& feature : features) feature->require_due();
    run.require_no_refusal();
    const bool needs_lease = must_hold || has_writes(run.current()) ||
                             has_revision_to_settle(run.cache.view(), options) ||
                             std::ranges::any_of(features, &Feature::is_unfinished);
    if (options.dry_run || run.holds_lease() || !needs_lease) break;
    if (run.current().plan.restarts() > 0 && options.may_restart && !options.may_restart())
      throw Declined(Outcome::Deferred, "this run has made as many restarts as it may");
    require_rights(run, features);
    wait_for_rival(run, [&] { return run.lock.try_acquire(); });
    run.reread();  // Another run may have finished between our read and the Lease.
  }
  run.reporter.notes(run.cache.view().intent.notes);
  if (options.dry_run && has_steps_to_take(run.current().plan)) require_rights(run, features);
  if (!options.dry_run && options.goal == Goal::RollOut) print_plan_notes(run);
}

}  // namespace sparkops::rollout
