#include "rollout/trial/trial_runner.hpp"

#include "rollout/trial/server_trial.hpp"
#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/judge/queue.hpp"

namespace sparkops::rollout {

using namespace std::chrono_literals;
using Kind = Trial::Kind;

Error TrialRunner::refusal(const std::string& cause, const std::string& hint) const {
  return run_.failed_trial ? *run_.failed_trial : run_.error(Fault::Refused, cause, hint);
}

Error TrialRunner::failure_of(const Trial& trial, const Ruling& ruling) const {
  return refusal(fmt::format("the trial of {} failed: {}", trial.what(), ruling.cause), ruling.hint);
}

void TrialRunner::finish(bool needs_its_room) {
  remove_last();
  if (needs_its_room) await_room();
  watch_.reset();
}

void TrialRunner::remove_last() {
  if (!watch_) watch_.emplace(run_, selector_);
  run_.retry([&] {
    delete_jobs(run_, selector_);
    // Kubernetes would delete an executor only once its server is gone.
    for (const api::Pod& pod : watch_->pods()) {
      if (pod.meta.labels.contains(api::keys::trial) && pod.active())
        kube::if_allowed([&] { return run_.client().remove(pod.ref(), {pod.meta.uid, 1s}); });
    }
  });
}

/// An earlier trial, even a killed run's, is in the way of the quota.
void TrialRunner::await_room() {
  may_have_jobs_ = false;
  const Time deleted = run_.now();
  run_.wait_until([&]() -> Pending {
    if (watch_->pods().empty() || run_.since(deleted) >= trial_life_without_us) return done;
    return Wait{run_.since(deleted) >= 5s ? "the last trial's pod to go" : ""};
  });
}

Ruling TrialRunner::run(Trial& trial, const std::function<Judge(TrialJob&)>& start_judging) {
  for (const Time began = run_.now(); !run_.has_timed_out(began);) {
    remove_last();
    await_room();
    TrialJob job(run_, diagnoser_, trial.stands_in);
    run_.report(trial.stands_in ? "StandIn" : "Trial",
                "trying " + trial.what() + (trial.stands_in ? ", as a stand-in for the old one" : "") +
                    (trial.is_only_for_comparison ? ", which the " + trial.set + " keeps, to compare versions" : ""));
    for (const std::string& probe : trial.left_out) run_.reporter.note("the trial leaves out " + probe);
    if (Ruling ruling = attempt(trial, job, start_judging(job)); ruling.kind != Ruling::Kind::Again) return ruling;
  }
  throw run_.error(Fault::Timeout,
                   fmt::format("the trial of {} could not be kept running within {}", trial.what(),
                               format_duration(run_.settings.timeout)),
                   "Try again later. --preflight=none goes on without a trial.");
}

Ruling TrialRunner::attempt(Trial& trial, TrialJob& job, const Judge& judge) {
  std::optional<Error> denial;
  run_.retry([&] { denial = dry_run(run_, trial.pod).unread; });
  if (denial && denial->fault() != Fault::Forbidden) return turned_down(trial, *denial);
  denial.reset();
  may_have_jobs_ = true;
  run_.retry([&] { job.create(trial.pod); });

  Ruling ruling{Ruling::Kind::Again};
  run_.wait_until([&]() -> Pending {
    if (job.may_have_expired()) return done;
    job.extend_deadline();
    const std::vector<api::Pod> pods = watch_->pods();
    if (const api::Pod* pod = pod_of_job(pods, job.name)) {
      const Ruling found = judge(*pod, pods);
      if (found.kind == Ruling::Kind::Open) return Wait{found.cause};
      // What we saw while the deadline passed says nothing against the spec.
      if (found.kind == Ruling::Kind::Passed || !job.may_have_expired()) ruling = found;
      return done;
    }
    denial = job.why_no_pod(job.name, job.began, trial.kind == Kind::Server ? 10s : 60s);
    if (denial) return done;
    return Wait{.what = run_.since(job.began) >= 2s ? "the trial's Job to make a pod" : "",
                .hint = "--preflight=none goes on without a trial."};
  });
  return denial ? turned_down(trial, *denial) : ruling;
}

Ruling TrialRunner::turned_down(Trial& trial, const Error& denial) {
  if (denial.fault() == Fault::OverQuota) {
    const bool is_queued = !judge::queue_of(run_.current()).empty();
    return {Ruling::Kind::NotTried, is_queued ? denial.cause() : "the quota has no room for another pod"};
  }
  if (trial.kind == Kind::Server && !trial.is_only_for_workers) {
    // A policy is known to object to the trial alone only if the real pod passes.
    std::optional<Error> of_real_pod;
    run_.retry([&] { of_real_pod = dry_run(run_, run_.current().servers().wanted->pod).unread; });
    if (of_real_pod && of_real_pod->fault() != Fault::OverQuota)
      throw refusal(fmt::format("the API server would not take {}: {}", trial.what(), denial.cause()),
                    "Correct the spec.");
  }
  if (trial.full_resources.is_null()) return {Ruling::Kind::NotTried, denial.cause()};
  trial.take_full_resources();
  return {Ruling::Kind::Again};
}

TrialRunner::ServerOutcome TrialRunner::run_server(Trial& trial) {
  ServerOutcome outcome;
  bool has_started = false;
  outcome.ruling = run(trial, [&](TrialJob& job) -> Judge {
    outcome.has_served = false;
    return [&, judge = std::make_shared<ServerTrial>(run_, trial, job)](const api::Pod& pod, const auto& pods) {
      Ruling found = judge->rule(pod, pods);
      has_started = pod.phase != api::PodPhase::Pending;
      outcome.has_served = judge->has_served();
      return found;
    };
  });
  if (outcome.ruling.kind != Ruling::Kind::Failed) return outcome;
  // The images are still tried if they can run, since a rule on releases may know the remedy.
  run_.failed_trial = failure_of(trial, outcome.ruling);
  if (!has_started) throw Error(*run_.failed_trial);
  return outcome;
}

}  // namespace sparkops::rollout
