#pragma once

#include <deque>
#include <map>

#include "rollout/drain/drainer.hpp"
#include "rollout/drain/farewell.hpp"
#include "rollout/drain/route_pause.hpp"
#include "rollout/reconcile/reconciler.hpp"

namespace sparkops::rollout {

/// The phases run in this order, and a dry run stops after the first. Nothing before Store touches the stored spec.
enum class Phase { Check, Try, Drain, Store, Replace, Verify, Settle };

/// A stage returns when it is done, and throws when it fails or is interrupted.
using Stage = std::function<void()>;

/// The stages of one run, and the parts that they work with.
struct Rollout {
  explicit Rollout(Run& of)
      : run(of),
        monitor(of),
        reconciler(of, monitor),
        work(of),
        farewell(of, work),
        route_pause(of, work),
        drainer(whole_server_drainer(work)) {}
  Rollout(const Rollout&) = delete;
  Rollout& operator=(const Rollout&) = delete;

  /// From here on, the view follows the stored resource and its pods.
  void watch(std::set<std::string> restarted_pods = {}) {
    judge::PlanOptions plan = run.options.plan;
    plan.restart = false;  // The pods that are to be restarted have their marks by now.
    plan.marked = std::move(restarted_pods);
    plan.cleared = run.approval.cleared;
    reconciler.routes.adopt_shortcuts();
    run.cache.watch(std::move(plan));
    run.retry();
  }

  Run& run;
  Monitor monitor;
  Reconciler reconciler;
  WorkCheck work;
  Farewell farewell;
  RoutePause route_pause;
  Drainer drainer;
  std::map<Phase, std::deque<Stage>> stages;
};

/// A strategy, or anything else that only some rollouts have. Its constructor adds its stages to the Rollout, and may
/// wrap the drainer. It owns the state of those stages.
class Feature {
 public:
  virtual ~Feature() = default;

  /// Throws Declined where the run is not to begin. It is asked before the Lease is taken, and again after.
  virtual void require_due() {}
  /// Gives the result of a run that has succeeded its own words.
  virtual void describe(Result& /*result*/) const {}
  /// Whether an earlier run has left it something to finish, even though the plan has no step.
  [[nodiscard]] virtual bool is_unfinished() const { return false; }
  /// Beyond those that the plan needs.
  [[nodiscard]] virtual std::vector<kube::Access> rights() const { return {}; }
  /// What it has made that must go when the run ends, in whatever way.
  virtual std::optional<CleanUp> clean_up() { return std::nullopt; }
  /// A sentence for the hint of a run that has failed, if it leaves anything that the user should know of.
  [[nodiscard]] virtual std::string aftermath() const { return {}; }
};

using Features = std::vector<std::unique_ptr<Feature>>;

}  // namespace sparkops::rollout
