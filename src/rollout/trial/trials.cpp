#include "rollout/trial/trials.hpp"

#include <algorithm>

#include "rollout/checks/checks.hpp"
#include "rollout/trial/trial_runner.hpp"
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
  explicit Trials(Rollout& rollout)
      : run_(rollout.run), diagnoser_(rollout.run), runner_(rollout.run, trial_selector(rollout.run)) {
    rollout.stages[Phase::Try].emplace_back([this] { try_spec(); });
  }

  std::optional<CleanUp> clean_up() override {
    if (!runner_.may_have_jobs()) return std::nullopt;
    return CleanUp{[this] {
                     delete_jobs(run_, trial_selector(run_));
                     return run_.client().list_pods(run_.ref().ns, trial_selector(run_)).empty() ? done
                                                                                                 : Pending(Wait());
                   },
                   "the trial's pod may still be there; Kubernetes removes it within a minute"};
  }

 private:
  using Kind = Trial::Kind;
  void try_spec() {
    if (run_.failed_trial && !needs_trials(run_)) throw Error(*run_.failed_trial);
    if (run_.is_spec_tried || !needs_trials(run_)) return;
    const judge::Reconciliation& current = run_.current();
    const std::set<std::string> changing = changing_sets(current);
    wanted_ = current.workload->rolling()->trials(current.desired, changing);
    if (!run_.failed_trial) try_whole(changing.contains(current.servers().name));
    // A pod that only asks for room would wait in a queue, or preempt there.
    const bool tries_room = run_.options.preflight == Preflight::Full && judge::queue_of(current).empty();
    try_small(run_.failed_trial ? image_trials(current, wanted_)
                                : further_trials(current, wanted_, tried_, tries_room));
    // A pod that takes an old one's place has the room that the old one frees.
    const model::Plan& plan = run_.current().plan;
    runner_.finish(run_.failed_trial || plan.restarts() == 0 || std::ranges::any_of(plan.steps, &model::Step::surges));
    if (run_.failed_trial) throw Error(*run_.failed_trial);
  }

  void try_whole(bool has_new_server) {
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
      fall_back("the new " + (has_new_server ? run_.current().servers().name : "workers"), obstacle);
    }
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

  void try_server() {
    if (!wanted_.no_workers_because.empty())
      run_.reporter.note("not tried: some of the new workers, because " + wanted_.no_workers_because);
    Trial trial = server_trial(run_.current(), wanted_);
    const auto [ruling, has_served] = runner_.run_server(trial);
    if (has_served) tried_.add(trial.set, trial.pod);
    if (ruling.kind == Ruling::Kind::NotTried) {
      fall_back((has_served && !trial.is_only_for_workers ? "work on " : "") + trial.what(), ruling.cause);
    } else if (ruling.kind == Ruling::Kind::Passed) {
      for (const Trial& worker : trial.workers) tried_.add(worker.set, worker.pod);
      if (const judge::JudgedSet* executors = trial.starts_executor ? run_.current().executors() : nullptr)
        tried_.add(executors->name, executors->wanted->pod);
    }
  }

  /// The trials of images come first among these.
  void try_small(std::deque<Trial> small) {
    for (; !small.empty(); small.pop_front()) {
      Trial& trial = small.front();
      const Ruling ruling = runner_.run(trial, [&](TrialJob& job) -> TrialRunner::Judge {
        return [&](const api::Pod& pod, const auto&) { return rule_on_small(trial, job, pod); };
      });
      if (ruling.kind == Ruling::Kind::Failed) throw runner_.failure_of(trial, ruling);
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
    if (trial.kind == Kind::Room) throw runner_.refusal(gap, "--preflight=image goes on without this check.");
    if (!has_run_here(trial)) throw runner_.refusal(gap, "--preflight=none goes on without a trial.");
    run_.reporter.note(gap + "; it runs here already");
  }

  void compare_images() {
    if (outputs_.empty()) return;
    std::vector<model::ImageReport> reports;
    for (const model::ImageTrial& wanted : wanted_.images) {
      if (outputs_.contains(wanted.image)) reports.push_back({wanted.set, wanted.image, outputs_.at(wanted.image)});
    }
    if (const auto objection = run_.current().workload->rolling()->judge_images(reports))
      throw run_.error(Fault::Refused, objection->cause + (run_.failed_trial ? "\n" + run_.failed_trial->cause() : ""),
                       objection->hint);
    if (!run_.failed_trial) run_.reporter.success(outputs_.size() == 1 ? "the image works" : "the images work");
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
    throw runner_.refusal(fmt::format("no node has room for the new {}{}: {}", trial.set,
                                      is_server ? ", even in the old one's place" : "", trouble.cause),
                          "Correct its requests or its placement. --preflight=image goes on without this check.");
  }

  Run& run_;
  Diagnoser diagnoser_;
  TrialRunner runner_;
  model::Trials wanted_;
  Tried tried_;
  StringMap outputs_;                        // By image.
  std::map<std::string, Time> first_reads_;  // Of a pod's log, by uid.
};

}  // namespace

std::unique_ptr<Feature> trials(Rollout& rollout) {
  return std::make_unique<Trials>(rollout);
}

}  // namespace sparkops::rollout
