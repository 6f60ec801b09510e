#include "rollout/trial/trials.hpp"

#include <algorithm>

#include "rollout/checks/checks.hpp"
#include "rollout/trial/server_trial.hpp"
#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/drift/references.hpp"
#include "sparkops/inspect/queue.hpp"
#include "sparkops/judge/queue.hpp"

namespace sparkops::rollout {
namespace {

using namespace std::chrono_literals;

class Trials : public Feature {
 public:
  explicit Trials(Rollout& rollout) : run_(rollout.run), diagnoser_(rollout.run) {
    rollout.stages[Phase::Try].emplace_back([this] { try_spec(); });
  }

  std::optional<CleanUp> clean_up() override {
    if (!may_have_jobs_) return std::nullopt;
    return CleanUp{[this] {
                     delete_trial_jobs(run_);
                     return run_.client().list_pods(run_.ref().ns, trial_selector(run_)).empty() ? done
                                                                                                 : Pending(Wait());
                   },
                   "the trial's pod may still be there; Kubernetes removes it within a minute"};
  }

 private:
  using Kind = Trial::Kind;
  /// It rules on the pod of a trial's Job, which is one of all the trial pods.
  using Judge = std::function<Ruling(const api::Pod&, const std::vector<api::Pod>&)>;

  void try_spec() {
    if (run_.is_spec_tried || !needs_trials(run_)) return;
    const judge::Reconciliation& current = run_.current();
    const std::set<std::string> changing = changing_sets(current);
    wanted_ = current.workload->rolling()->trials(current.desired, changing);
    watch_.emplace(run_, trial_selector(run_));
    const bool has_new_server = changing.contains(current.servers().name);
    std::string obstacle;
    run_.retry([&] {
      obstacle = obstacle_to_server();
      if (obstacle.empty()) drop_unsafe_workers();
    });
    if (obstacle.empty() && !has_new_server && wanted_.workers.empty()) {
      fall_back("the new workers", wanted_.no_workers_because);
    } else if (obstacle.empty() && !wanted_.server.is_null()) {
      try_server();
    } else {
      fall_back("the new " + (has_new_server ? current.servers().name : "workers"), obstacle);
    }
    // A pod that only asks for room would wait in a queue, or preempt there.
    const bool tries_room = run_.options.preflight == Preflight::Full && judge::queue_of(current).empty();
    try_small(failure_ ? image_trials(current, wanted_) : further_trials(current, wanted_, tried_, tries_room));
    clear();
    watch_.reset();
    if (failure_) throw Error(*failure_);
  }

  /// Why a whole server cannot be tried beside the live one. It is empty where it can.
  std::string obstacle_to_server() {
    if (run_.options.preflight == Preflight::Image) return "--preflight=image asks for that";
    if (wanted_.server.is_null()) return wanted_.no_server_because;
    if (const std::string queue = judge::queue_of(run_.current()); !queue.empty()) {
      if (wanted_.starts_executor) return "its executor would get past Kueue's queue " + queue + ", or preempt in it";
      if (!inspect::never_preempts(run_.client(), {api::types::local_queue, run_.ref().ns, queue}))
        return "Kueue's queue " + queue + " is not known never to preempt for a trial";
    }
    const std::string why = why_only_one(run_, wanted_.server, true);
    return why.empty() && wanted_.starts_executor ? why_only_one(run_, run_.current().executors()->wanted->pod, false)
                                                  : why;
  }

  void drop_unsafe_workers() {
    std::vector<model::TrialWorker> safe;
    for (const model::TrialWorker& worker : wanted_.workers) {
      const std::string why = why_only_one(run_, worker.pod, true);
      if (why.empty()) safe.push_back(worker);
      if (!why.empty()) wanted_.no_workers_because = why;
    }
    wanted_.workers = std::move(safe);
  }

  void fall_back(const std::string& untried, const std::string& because) {
    if (!because.empty())
      run_.reporter.note(fmt::format("not tried: {}, because {}; only the image is tried", untried, because));
  }

  /// The failure of the server's trial is the one to tell, if there was one.
  [[nodiscard]] Error refusal(const std::string& cause, const std::string& hint) const {
    return failure_ ? *failure_ : run_.error(Fault::Refused, cause, hint);
  }
  [[nodiscard]] Error failure_of(const Trial& trial, const Ruling& ruling) const {
    return refusal(fmt::format("the trial of {} failed: {}", trial.what(), ruling.cause), ruling.hint);
  }

  /// An earlier trial, even a killed run's, is in the way of the quota.
  void clear() {
    run_.retry([&] { delete_trial_jobs(run_); });
    may_have_jobs_ = false;
    const Time deleted = run_.now();
    run_.wait_until([&]() -> Pending {
      if (watch_->pods().empty() || run_.since(deleted) >= trial_life_without_us) return done;
      return Wait{run_.since(deleted) >= 5s ? "the last trial's pod to go" : ""};
    });
  }

  /// Makes attempts until one is Passed, Failed or NotTried. `start_judging` is called for each.
  Ruling run_trial(Trial& trial, const std::function<Judge(TrialJob&)>& start_judging) {
    for (const Time began = run_.now(); !run_.has_timed_out(began);) {
      clear();
      TrialJob job(run_, diagnoser_);
      run_.report("Trial",
                  "trying " + trial.what() +
                      (trial.is_only_for_comparison ? ", which the " + trial.set + " keeps, to compare versions" : ""));
      for (const std::string& probe : trial.left_out) run_.reporter.note("the trial leaves out " + probe);
      if (Ruling ruling = attempt(trial, job, start_judging(job)); ruling.kind != Ruling::Kind::Again) return ruling;
    }
    throw run_.error(Fault::Timeout,
                     fmt::format("the trial of {} could not be kept running within {}", trial.what(),
                                 format_duration(run_.settings.timeout)),
                     "Try again later. --preflight=none goes on without a trial.");
  }

  Ruling attempt(Trial& trial, TrialJob& job, const Judge& judge) {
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

  Ruling turned_down(Trial& trial, const Error& denial) {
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

  void try_server() {
    if (!wanted_.no_workers_because.empty())
      run_.reporter.note("not tried: some of the new workers, because " + wanted_.no_workers_because);
    Trial trial = server_trial(run_.current(), wanted_);
    bool has_started = false;
    bool has_served = false;
    const Ruling ruling = run_trial(trial, [&](TrialJob& job) -> Judge {
      has_served = false;
      return [&, judge = std::make_shared<ServerTrial>(run_, trial, job)](const api::Pod& pod, const auto& pods) {
        Ruling found = judge->rule(pod, pods);
        has_started = pod.phase != api::PodPhase::Pending;
        has_served = judge->has_served();
        return found;
      };
    });
    if (has_served) tried_.add(trial.set, trial.pod);
    if (ruling.kind == Ruling::Kind::Failed) {
      // The images are still tried if they can run, since a rule on releases may know the remedy.
      failure_ = failure_of(trial, ruling);
      if (!has_started) throw Error(*failure_);
    } else if (ruling.kind == Ruling::Kind::NotTried) {
      fall_back((has_served && !trial.is_only_for_workers ? "work on " : "") + trial.what(), ruling.cause);
    } else {
      for (const Trial& worker : trial.workers) tried_.add(worker.set, worker.pod);
      if (const judge::JudgedSet* executors = trial.starts_executor ? run_.current().executors() : nullptr)
        tried_.add(executors->name, executors->wanted->pod);
    }
  }

  /// The trials of images come first among these.
  void try_small(std::deque<Trial> small) {
    for (; !small.empty(); small.pop_front()) {
      Trial& trial = small.front();
      const Ruling ruling = run_trial(trial, [&](TrialJob& job) -> Judge {
        return [&](const api::Pod& pod, const auto&) { return rule_on_small(trial, job, pod); };
      });
      if (ruling.kind == Ruling::Kind::Failed) throw failure_of(trial, ruling);
      if (ruling.kind == Ruling::Kind::NotTried) do_without(trial, ruling.cause);
      if (trial.kind == Kind::Image && (small.size() == 1 || small[1].kind != Kind::Image)) compare_images();
    }
  }

  [[nodiscard]] bool has_run_here(const Trial& trial) const {
    return trial.kind != Kind::Room &&
           (tried_.images.contains(trial.image) || runs_already(run_.current(), trial.image));
  }

  void do_without(const Trial& trial, const std::string& because) {
    const std::string gap = fmt::format("cannot try {}, because {}", trial.what(), because);
    if (trial.kind == Kind::Room) throw refusal(gap, "--preflight=image goes on without this check.");
    if (!has_run_here(trial)) throw refusal(gap, "--preflight=none goes on without a trial.");
    run_.reporter.note(gap + "; it runs here already");
  }

  void compare_images() {
    if (outputs_.empty()) return;
    std::vector<model::ImageReport> reports;
    for (const model::ImageTrial& wanted : wanted_.images) {
      if (outputs_.contains(wanted.image)) reports.push_back({wanted.set, wanted.image, outputs_.at(wanted.image)});
    }
    if (const auto objection = run_.current().workload->rolling()->judge_images(reports))
      throw run_.error(Fault::Refused, objection->cause + (failure_ ? "\n" + failure_->cause() : ""), objection->hint);
    if (!failure_) run_.reporter.success(outputs_.size() == 1 ? "the image works" : "the images work");
  }

  /// What an image prints tells its release.
  Ruling read_output(const Trial& trial, const api::Pod& pod) {
    const auto [log, unread] = kube::if_possible([&] { return run_.client().logs(pod.ref(), {.container = "trial"}); });
    const Time first_read = first_reads_.try_emplace(pod.meta.uid, run_.now()).first->second;
    if (unread && unread->is_transient() && run_.since(first_read) < 15s) throw Error(*unread);
    if (unread) run_.reporter.note("the trial's output is unread, so versions are not compared: " + unread->cause());
    outputs_[trial.image] = log;
    return {Ruling::Kind::Passed};
  }

  Ruling rule_on_small(Trial& trial, TrialJob& job, const api::Pod& pod) {
    if (trial.is_passed_by(pod)) {
      run_.tried_digests.merge(drift::digests_of(pod));
      return trial.kind == Kind::Image ? read_output(trial, pod) : Ruling{Ruling::Kind::Passed};
    }
    const std::optional<PodTrouble> trouble = diagnoser_.diagnose(pod);
    if (trouble && trouble->kind == PodTrouble::Kind::Scheduling) return rule_on_room(trial, *trouble);
    if (trouble && trouble->is_hopeless) return {Ruling::Kind::Failed, trouble->cause, trouble->hint};
    const std::string why = trouble ? ": " + trouble->cause : "";
    if (run_.is_overdue())
      return {Ruling::Kind::Failed,
              "it did not get there within " + format_duration(run_.settings.timeout) +
                  (trouble ? why : job.last_event(pod)),
              "Raise --timeout if it is only slow."};
    return {Ruling::Kind::Open, trouble || run_.since(job.began) >= 5s ? "the trial of " + trial.what() + why : ""};
  }

  /// A trial that could run anywhere, or that can be done without, does not wait for a new node.
  Ruling rule_on_room(Trial& trial, const PodTrouble& trouble) {
    if (trouble.has_found_no_node() && trial.can_go_elsewhere()) {
      trial.go_elsewhere();
      return {Ruling::Kind::Again};
    }
    const bool has_fallback = trial.can_go_elsewhere() || has_run_here(trial);
    if (!run_.is_overdue() && !(has_fallback ? trouble.has_found_no_node() : trouble.is_hopeless))
      return {Ruling::Kind::Open, "the trial of " + trial.what() + ": " + trouble.cause};
    if (trial.kind != Kind::Room) return {Ruling::Kind::NotTried, trouble.cause};
    const bool is_server = trial.set == run_.current().servers().name;
    throw refusal(fmt::format("no node has room for the new {}{}: {}", trial.set,
                              is_server ? ", even in the old one's place" : "", trouble.cause),
                  "Correct its requests or its placement. --preflight=image goes on without this check.");
  }

  Run& run_;
  Diagnoser diagnoser_;
  std::optional<PodWatch> watch_;
  model::Trials wanted_;
  Tried tried_;
  StringMap outputs_;                        // By image.
  std::map<std::string, Time> first_reads_;  // Of a pod's log, by uid.
  std::optional<Error> failure_;             // Of the server's trial.
  bool may_have_jobs_ = false;
};

}  // namespace

std::unique_ptr<Feature> trials(Rollout& rollout) {
  return std::make_unique<Trials>(rollout);
}

}  // namespace sparkops::rollout
