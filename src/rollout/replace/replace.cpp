#include "rollout/replace/replace.hpp"

#include <algorithm>

#include "rollout/checks/checks.hpp"
#include "rollout/replace/eviction.hpp"
#include "rollout/store/store.hpp"
#include "sparkops/base/format.hpp"

namespace sparkops::rollout {
namespace {

/// Takes on those of the view's departures that no wave has yet. Pods with a successor go only `with_replacements`.
std::vector<Wave> schedule_waves(Run& run, bool with_replacements) {
  std::vector<Departure> all = departures(run.current());
  const bool replaces_server = with_replacements && std::ranges::any_of(all, &Departure::is_replaced_server);
  std::map<int, Wave> by_number;
  for (Departure& departure : all) {
    if (run.scope.leaving.contains(departure.uid) || (!with_replacements && !departure.is_surplus) ||
        !run.scope.spared.insert(departure.uid).second)
      continue;
    if (departure.role != model::Role::Executor) ++run.scope.planned_evictions;
    // The approved plan has the better reason, since it knew which edit is ours.
    const auto& approved = run.approval.plan.steps;
    if (const auto step = std::ranges::find(approved, departure.uid, &model::Step::uid);
        step != approved.end() && !step->reasons.empty())
      departure.reason = step->reasons.front();
    // Surplus pods go first, to make room, unless the server's wave takes every pod anyway.
    by_number[departure.is_surplus && replaces_server ? 1 : departure.wave].push_back(std::move(departure));
  }
  std::vector<Wave> waves;
  for (auto& [number, wave] : by_number) {
    std::ranges::sort(wave, {}, [](const Departure& one) { return std::tie(one.role, one.set, one.pod); });
    waves.push_back(std::move(wave));
  }
  return waves;
}

Wait await_pods(Rollout& rollout, const std::string& awaited) {
  Wait wait = rollout.monitor.diagnose(awaited);
  rollout.reconciler.takeover.check_missing_pods();
  return wait;
}

/// Has successors made for those of the wave that surge.
Pending supersede(Rollout& rollout, const Wave& wave) {
  Pending wait;
  for (const Departure& departure : wave) {
    const judge::JudgedSet* set = departure.surges ? rollout.run.current().set_named(departure.set) : nullptr;
    if (set == nullptr) continue;
    for (const judge::JudgedPod& judged : set->pods) {
      if (judged.pod->meta.uid != departure.uid || !judged.counts()) continue;
      rollout.reconciler.expectations.patch(*judged.pod, json::at(set->live->supersession, "metadata"));
      rollout.run.report("Superseded",
                         "asked for a successor to " + departure.pod.brief() + ", which works on until that is ready");
      wait = look_again();
    }
  }
  return wait;
}

/// Nothing more is evicted while a successor is not ready, whether this run or an earlier one asked for it.
Pending await_last_wave(Rollout& rollout, const std::string& next_set) {
  Run& run = rollout.run;
  // A run answers for every set after a new server, and after an unfinished run, which may have replaced any pod.
  const bool has_new_server = run.scope.evictions > 0 && run.scope.sets.empty();
  if (!has_new_server && !(run.revision && run.revision->resumes())) run.scope.sets.insert(next_set);
  const std::optional<std::string> awaited = rollout.monitor.awaited_pods();
  rollout.reconciler.routes.steer_traffic();
  return awaited ? Pending(await_pods(rollout, *awaited)) : done;
}

void replace_wave(Rollout& rollout, const Wave& wave, bool follows_last_wave) {
  Run& run = rollout.run;
  const Departure& first = wave.front();
  const bool is_server = first.role == model::Role::Server;
  bool was_released = false;
  run.wait_until([&]() -> Pending {
    note_departed(rollout, wave);
    const bool has_begun = run.scope.leaving.contains(first.uid);
    if (!has_begun) rollout.reconciler.release_server();
    if (Pending wait = rollout.reconciler.reconcile(is_server)) return wait;
    if (follows_last_wave && !is_server && !first.is_surplus && !(has_begun && was_released)) {
      if (Pending wait = await_last_wave(rollout, first.set)) return wait;
      if (Pending wait = has_begun ? done : supersede(rollout, wave)) return wait;
    }
    was_released = true;
    return evict(rollout, wave, rollout.drainer.drain);
  });
}

/// What --wait=false still waits for: that the pods exist, where they may be ours to create.
bool has_all_pods(const Run& run, bool is_left_to_operator, Time began) {
  constexpr std::chrono::seconds time_to_stamp(5);
  const judge::Reconciliation& current = run.current();
  const bool has_evicted = run.scope.evictions > 0;
  if (run.snapshot().mode == model::OperatorMode::Present) {
    if (is_left_to_operator || !has_evicted) return true;
    // Where we could not take over from the operator, we stay only to stamp what it creates at once.
    if ((run.options.mode || current.desired.cannot_build) && run.since(began) >= time_to_stamp) return true;
  }
  const bool backs_off = current.assessment.lifecycle && !has_evicted;
  return std::ranges::all_of(current.sets, [&](const judge::JudgedSet& set) {
    if (set.role == model::Role::Executor || !run.scope.covers(set)) return true;
    return current.assessment.should_serve() && !backs_off ? run.scope.staying_count(set) >= set.wanted_count()
                                                           : set.live->missing.count == 0;
  });
}

Pending await_service(Rollout& rollout, bool is_left_to_operator, Time began) {
  Run& run = rollout.run;
  const bool waits = run.waits_for_pods;
  const auto pods =
      !waits && has_all_pods(run, is_left_to_operator, began) ? std::nullopt : rollout.monitor.awaited_pods();
  Pending traffic = rollout.reconciler.routes.steer_traffic();
  if (pods) return await_pods(rollout, *pods);
  if (traffic && waits) return traffic;
  if (Pending wait = rollout.reconciler.routes.await_controller()) return wait;
  if (const auto proof = run.wants_proof() && waits ? rollout.monitor.awaited_proof() : std::nullopt)
    return await_pods(rollout, *proof);
  return rollout.reconciler.takeover.await_late_server();
}

bool is_no_old_pod_deleted(const Run& run) {
  const auto untouched = std::ranges::count_if(
      run.snapshot().pods, [&](const api::Pod& pod) { return run.scope.is_leaving(pod) && !pod.meta.deleting; });
  return std::cmp_equal(untouched, run.scope.leaving.size());
}

}  // namespace

void replace(Rollout& rollout) {
  Run& run = rollout.run;
  const Approval& approval = run.approval;
  run.require_approved_spec("rollout");
  if (run.has_stored_spec) require(run, operator_verdict_check);
  if (approval.makes_server) ensure_login_token(run);
  // With no server, the old workers serve nobody, and need not wait for each other.
  const bool follows_last_wave = !run.current().lacks_server();
  for (const Wave& wave : schedule_waves(run, approval.has_departures && !approval.is_left_to_operator))
    replace_wave(rollout, wave, follows_last_wave);
}

void verify(Rollout& rollout) {
  Run& run = rollout.run;
  const Time began = run.now();
  bool is_left_to_operator = run.approval.is_left_to_operator;
  std::vector<Wave> more;
  do {
    for (const Wave& wave : std::exchange(more, {})) replace_wave(rollout, wave, true);
    run.wait_until([&]() -> Pending {
      rollout.reconciler.release_server();
      if (Pending wait = rollout.reconciler.reconcile()) return wait;
      if (!run.holds_lease() && has_writes(run.current())) return done;
      const bool takes_over =
          is_left_to_operator && run.since(began) >= time_for_operator && is_no_old_pod_deleted(run);
      if (takes_over) {
        run.reporter.warning(fmt::format("{} has replaced nothing in {}, so the pods are evicted here",
                                         run.operator_name(), format_duration(time_for_operator)));
        is_left_to_operator = false;
        run.scope.leaving.clear();
      }
      more = schedule_waves(run, takes_over);
      return more.empty() ? await_service(rollout, is_left_to_operator, began) : done;
    });
  } while (!more.empty());
}

}  // namespace sparkops::rollout
