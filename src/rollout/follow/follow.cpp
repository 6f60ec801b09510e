#include "rollout/follow/follow.hpp"

#include <algorithm>
#include "sparkops/base/format.hpp"

namespace sparkops::rollout {
namespace {

/// Until the controller starts a job's next run, the status is about the run that the spec has ended.
Pending await_next_run(Run& run, Time stored) {
  constexpr std::chrono::minutes time_to_react(1);
  const std::string& ended = run.approval.ended_run;
  if (ended.empty() || run.current().controller()->run != ended) return done;
  if (run.cache.view().listed >= stored + time_to_react)
    throw run.error(Fault::Failed,
                    fmt::format("{} has not acted on the edit in {}, and never does on one that it missed",
                                run.operator_name(), format_duration(time_to_react)),
                    fmt::format("Check that it runs, then run `{}`.", run.ref().command("rollout restart")));
  // A watch that delivers nothing is no evidence.
  if (run.since(stored) >= time_to_react) run.cache.relist();
  return Wait{run.operator_name() + " to act on the edit"};
}

bool has_old_server_on_its_way_out(const Run& run) {
  return run.current().assessment.type == model::WorkloadType::Server &&
         std::ranges::any_of(run.current().servers().pods, [&](const judge::JudgedPod& judged) {
           return judged.pod->meta.deleting && !run.approval.is_new(*judged.pod);
         });
}

}  // namespace

void follow_controller(Rollout& rollout) {
  Run& run = rollout.run;
  RouteReconciler& routes = rollout.reconciler.routes;
  const Time began = run.now();
  // Admission may have changed the spec as it was stored, and that is the one to follow.
  run.approval.fingerprint = run.cache.view().fingerprint;
  bool has_relisted = false;
  run.wait_until([&]() -> Pending {
    run.require_approved_spec("rollout");
    if (run.has_stored_spec) rollout.farewell.hurry_deleted_servers();
    if (Pending wait = run.holds_lease() ? routes.take_steps() : done) return wait;
    if (!run.waits_for_pods) return done;
    if (Pending wait = await_next_run(run, began)) return wait;
    if (const auto pods = rollout.monitor.awaited_pods()) return rollout.monitor.diagnose(*pods);
    // The controller is done and we still see an old server, so the watch on the pods may lag behind.
    const api::Pod* server = run.current().server();
    if (server != nullptr && run.scope.is_old(*server) && !std::exchange(has_relisted, true)) {
      run.cache.relist();
      return look_again();
    }
    if (run.revision && has_old_server_on_its_way_out(run)) return Wait{"the old server to go"};
    if (Pending wait = run.holds_lease() ? routes.await_controller() : done) return wait;
    const auto proof = run.wants_proof() ? rollout.monitor.awaited_proof() : std::nullopt;
    return proof ? Pending(rollout.monitor.diagnose(*proof)) : done;
  });
}

}  // namespace sparkops::rollout
