#include "rollout/attempt.hpp"

#include <algorithm>

#include "rollout/checks/checks.hpp"
#include "rollout/follow/follow.hpp"
#include "rollout/handover/handover.hpp"
#include "rollout/lock.hpp"
#include "rollout/move/move.hpp"
#include "rollout/replace/canary.hpp"
#include "rollout/replace/replace.hpp"
#include "rollout/retire/braking.hpp"
#include "rollout/retire/retirement.hpp"
#include "rollout/serve/restore.hpp"
#include "rollout/settle/settle.hpp"
#include "rollout/store/store.hpp"
#include "rollout/suspend/resume.hpp"
#include "rollout/suspend/suspend.hpp"
#include "rollout/timing/timing.hpp"
#include "rollout/trial/trials.hpp"
#include "rollout/worker_drain/worker_drain.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/interrupt.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/judge/queue.hpp"

namespace sparkops::rollout {
namespace {

/// What follows once the spec is stored. Who replaces the pods decides it.
void add_later_stages(Rollout& rollout) {
  auto& stages = rollout.stages;
  if (rollout.run.current().controller() != nullptr) {
    stages[Phase::Verify].emplace_back([&] { follow_controller(rollout); });
  } else {
    stages[Phase::Replace].emplace_back([&] { replace(rollout); });
    stages[Phase::Verify].emplace_back([&] { verify(rollout); });
  }
}

/// Every rollout has these stages.
void add_stages(Rollout& rollout) {
  Run& run = rollout.run;
  auto& stages = rollout.stages;
  // A drain only waits for a job, and does not answer for how that fares.
  if (run.options.is_drain() && !run.current().assessment.should_serve()) {
    stages[Phase::Store].emplace_back([&] { rollout.watch(); });
    return;
  }
  // This comes first, so that no check that refuses keeps the route closed.
  stages[Phase::Check].emplace_back([&] {
    if (run.options.dry_run || run.current().paused_services().empty()) return;
    run.retry([&] { rollout.route_pause.resume(run.current().serving_pod()); });
    run.reporter.action("resumed the route that an earlier run left paused");
    run.retry();
  });
  stages[Phase::Check].emplace_back([&] { run_checks(run); });
  stages[Phase::Try].emplace_back([&] {
    if (is_disruptive(run.current())) ensure_login_token(run);
  });
  stages[Phase::Drain].emplace_back([&] { drain(run, rollout.drainer); });
  stages[Phase::Store].emplace_back([&] { rollout.watch(store(run, rollout.work, rollout.farewell)); });
  if (run.current().controller() == nullptr)
    stages[Phase::Drain].emplace_front([&] { replace_canary_worker(rollout); });
  add_later_stages(rollout);
  stages[Phase::Settle].emplace_back([&] { settle(run); });
}

/// Within a phase, their stages run in this order.
constexpr std::array all_features{
    handover, trials, retirement, braking, worker_drain, serve_restore, moving, timing,
};

Error with_hint(const Error& error, std::vector<std::string> sentences) {
  std::erase(sentences, "");
  return {error.fault(), error.object(), error.cause(), text::join(sentences, " ")};
}

class Attempt {
 public:
  explicit Attempt(Run& run) : run_(run), rollout_(run) {
    if (run.options.goal == Goal::RollOut) {
      add_stages(rollout_);
      for (const auto make : all_features) features_.push_back(make(rollout_));
    } else {
      add_later_stages(rollout_);
      features_.push_back(run.options.goal == Goal::Suspend ? suspending(rollout_) : resuming(rollout_));
    }
  }

  std::variant<Result, Rollback> run() {
    Result result;
    try {
      result = run_stages();
      if (!run_.left_for_later.empty()) result.message += "; " + run_.left_for_later;
      for (const auto& feature : features_) feature->describe(result);
    } catch (const Declined& declined) {
      run_.approval = approval_of(run_.cache.view());
      clean_up(brief_patience());
      result = this->result(declined.outcome, declined.cause());
      result.next_window = declined.next_window;
      return result;
    } catch (const Error& error) {
      return stop(error);
    }
    if (run_.revision)
      run_.revision->end(run_.waits_for_pods ? history::Ending::Succeeded : history::Ending::NotAwaited, "");
    clean_up(run_.settings.timeout);
    if (run_.revision && !run_.revision->is_saved())
      throw run_.error(Fault::Unavailable, "it is rolled out, but that could not be saved in its history",
                       "`" + run_.ref().command("rollout") + "` saves it.");
    return result;
  }

 private:
  Result run_stages() {
    for (bool must_hold = false;; must_hold = true) {
      // A rollback has the Lease already.
      if (!run_.holds_lease()) take_turn(run_, features_, must_hold);
      run_.approval = approval_of(run_.cache.view());
      if (run_.options.dry_run || run_.holds_lease()) break;
      if (watch_without_lease()) return result(Outcome::Unchanged, "nothing to do");
    }
    run_.cache.pin_undo(run_.cache.view().intent.undo);
    for (const auto& [phase, stages] : rollout_.stages) {
      phase_ = phase;
      for (const Stage& stage : stages) stage();
      if (run_.options.dry_run)
        return result(Outcome::DryRun,
                      run_.current().plan.in_sync() ? "nothing to do" : "nothing was changed, and no trial was run");
    }
    if (run_.options.is_drain()) return result(Outcome::Drained, "no work of it is left on the nodes");
    if (!run_.revision && !run_.has_written) return result(Outcome::Unchanged, "nothing to do");
    if (!run_.waits_for_pods) return result(Outcome::Applied, "applied; not waiting for it");
    return result(Outcome::RolledOut,
                  run_.revision ? fmt::format("revision {} is rolled out", run_.revision->number()) : "up to date");
  }

  /// With nothing to write, a run only waits until the resource serves. It returns false if a write falls due after
  /// all.
  bool watch_without_lease() {
    const judge::Reconciliation& current = run_.current();
    const bool has_controller = current.controller() != nullptr;
    // How someone else's job or Deployment fares is no outcome of a run that has changed nothing.
    if (!run_.waits_for_pods || current.resource->lacks_mark ||
        (has_controller && current.assessment.type != model::WorkloadType::Server))
      return true;
    run_.approve();
    bool is_serving = false;
    run_.retry([&] { is_serving = !rollout_.monitor.awaited_pods(); });
    if (is_serving) return true;
    rollout_.watch();
    has_controller ? follow_controller(rollout_) : verify(rollout_);
    if (has_controller || !has_writes(run_.current())) return true;
    run_.cache.set_mode(run_.options.mode);
    run_.reread();
    return false;
  }

  [[nodiscard]] Result result(Outcome outcome, std::string message) const {
    const judge::Reconciliation& current = run_.current();
    return {.resource = current.plan.resource,
            .outcome = outcome,
            .message = std::move(message),
            .revision = run_.revision ? run_.revision->number() : run_.approval.latest_revision,
            .plan = run_.approval.plan,
            .state = judge::standing_of(current).state,
            .stale_pods = static_cast<int>(current.plan.restarts()),
            .addresses = current.routes.addresses,
            .withheld = current.plan.withheld,
            .has_settled = has_pods_to_settle(run_)};
  }

  void clean_up(Duration patience) {
    std::vector<CleanUp> chores{{[this] {
                                  rollout_.reconciler.routes.close_shortcuts();
                                  return done;
                                }},
                                {[this] {
                                  run_.save_revision();
                                  return done;
                                }}};
    if (std::optional<CleanUp> chore = rollout_.route_pause.clean_up()) chores.insert(chores.begin(), *chore);
    for (const auto& feature : features_) {
      if (std::optional<CleanUp> chore = feature->clean_up()) chores.push_back(std::move(*chore));
    }
    run_.clean_up(std::move(chores), patience);
    if (!run_.revision) return;
    const history::Revision& last = run_.revision->history().revisions().back();
    const bool went_well = last.ending == history::Ending::Succeeded || last.ending == history::Ending::NotAwaited;
    const interrupt::Shield shield;
    run_.record_event(
        fmt::format("Rollout{}", name_of(last.ending)),
        fmt::format("revision {} {}", last.number, went_well ? "is rolled out" : "stopped: " + last.message),
        went_well ? model::Severity::Info : model::Severity::Warning);
  }

  /// A run that has failed does not keep the user waiting for long.
  [[nodiscard]] Duration brief_patience() const {
    constexpr Duration longest = std::chrono::seconds(20);
    const Duration timeout = run_.settings.timeout;
    return timeout == Duration::zero() ? longest : std::clamp(timeout, longest / 2, longest);
  }

  /// Whether the error says nothing against the spec, so that the next run can go on from here.
  [[nodiscard]] bool is_resumable(const Error& error) const {
    const bool is_queued = error.fault() == Fault::Timeout && judge::waiting_in_queue(run_.current()) != nullptr;
    return error.fault() == Fault::Interrupted || error.is_transient() || is_queued ||
           dynamic_cast<const Postponed*>(&error) != nullptr;
  }

  /// The revision that served until this run, if the run's own change is what has failed.
  [[nodiscard]] const history::Revision* revision_to_go_back_to(const Error& error) const {
    const judge::Reconciliation& current = run_.current();
    const bool would_rerun_job = current.controller() != nullptr && current.assessment.type == model::WorkloadType::Job;
    if (!run_.revision || phase_ < Phase::Replace || is_resumable(error) || error.fault() == Fault::Conflict ||
        run_.options.plan.restart || run_.options.is_drain() || run_.options.is_rollback || would_rerun_job)
      return nullptr;
    return run_.revision->history().left_behind(current.desired);
  }

  [[noreturn]] void refuse(const Error& error) {
    clean_up(brief_patience());
    if (!phase_ || run_.options.dry_run) throw Error(error);
    const interrupt::Shield shield;
    if (run_.snapshot().stored) run_.record_event("RolloutRefused", error.cause(), model::Severity::Warning);
    throw with_hint(error, {"The running pods and the stored spec are untouched.", error.hint()});
  }

  Rollback stop(const Error& error) {
    if (phase_ < Phase::Store && run_.scope.evictions == 0 && !run_.options.is_rollback) refuse(error);
    // A resource that is gone, or was never stored, has no history.
    if (error.fault() == Fault::NotFound || !(run_.snapshot().stored || run_.has_stored_spec)) run_.revision.reset();
    const history::Revision* earlier = revision_to_go_back_to(error);
    if (run_.revision)
      run_.revision->end(is_resumable(error) ? history::Ending::Interrupted : history::Ending::Failed, error.cause());

    const bool is_broken = dynamic_cast<const Broken*>(&error) != nullptr;
    if (earlier != nullptr && run_.options.rollback_on_failure.value_or(is_broken && run_.has_stored_spec)) {
      run_.reporter.failure(error.what());
      run_.reporter.action(fmt::format("rolling back to revision {}", earlier->number));
      clean_up(run_.settings.timeout);
      return {error, *earlier};
    }
    std::vector<std::string> hints{error.hint(),
                                   run_.has_stored_spec && !run_.options.is_drain() ? "The new spec is stored." : ""};
    for (const auto& feature : features_) hints.push_back(feature->aftermath());
    if (const Scope& scope = run_.scope; scope.planned_evictions > 0)
      hints.push_back(
          fmt::format("{} of {} had been evicted.", scope.evictions, text::count(scope.planned_evictions, "pod")));
    if (is_resumable(error) && run_.options.goal == Goal::RollOut &&
        (run_.has_stored_spec || !run_.options.is_rollback))
      hints.push_back(run_.options.is_drain() ? "The next drain finishes the job."
                                              : "`" + run_.ref().command("rollout") + "` finishes the job.");
    if (earlier != nullptr) hints.push_back("`" + run_.ref().command("rollout undo") + "` goes back.");
    clean_up(brief_patience());
    throw with_hint(error, std::move(hints));
  }

  Run& run_;
  Rollout rollout_;
  Features features_;
  std::optional<Phase> phase_;  // Empty until the first stage begins.
};

}  // namespace

std::variant<Result, Rollback> attempt(Run& run) {
  run.reread();
  return Attempt(run).run();
}

}  // namespace sparkops::rollout
