#include <algorithm>

#include "rollout/departures.hpp"
#include "rollout/machine/monitor.hpp"
#include "rollout/machine/phases.hpp"
#include "rollout/machine/trial_ruling.hpp"
#include "sparkops/api/names.hpp"
#include "sparkops/base/crypto.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/drift/references.hpp"
#include "sparkops/judge/queue.hpp"

namespace sparkops::rollout {
namespace {

using namespace std::chrono_literals;
using Kind = Trial::Kind;

/// One turn at the trials.
class Trier {
 public:
  Trier(Turn& turn, phase::Try& phase) : turn_(turn), phase_(phase) {}

  void take_turn() {
    if (!phase_.wanted && !plan()) return;
    if (!phase_.attempt && !is_clear()) return;
    if (phase_.queue.empty()) {
      if (phase_.failure) throw Error(*phase_.failure);
      turn_.state.lens.trials = Lens::Trials::Unwatched;
      return turn_.go(phase::Drain{});
    }
    if (!phase_.attempt) begin();
    if (!attempt().started.contains(attempt().job)) return start();
    // We were kept from pushing its deadline back, so what has become of it says nothing about the spec.
    if (turn_.since(attempt().extended) >= trial_life_without_us - 2s) return end_attempt();
    if (turn_.since(attempt().extended) >= trial_life_without_us / 5) {
      const auto lasted = std::chrono::ceil<std::chrono::seconds>(turn_.since(attempt().began));
      return turn_.act(act::ExtendTrial{job(), lasted + trial_life_without_us});
    }
    const api::Pod* pod = pod_of_job(turn_, attempt().job);
    if (pod == nullptr) return await_pod();
    trial().kind == Kind::Server ? judge_server(*pod) : judge(*pod);
  }

 private:
  Trial& trial() { return phase_.queue.front(); }
  phase::Try::Attempt& attempt() { return phase_.attempt.value(); }
  api::Ref job() { return {api::types::job, turn_.resource().meta.ns, attempt().job}; }

  [[noreturn]] void refuse(const std::string& cause, const std::string& hint) const {
    if (phase_.failure) throw Error(*phase_.failure);
    throw Error(Fault::Refused, turn_.resource().ref().str(), cause, hint);
  }
  [[noreturn]] void fail(const std::string& cause, const std::string& hint) {
    refuse(fmt::format("the trial of {} failed: {}", trial().resource(), cause), hint);
  }

  /// Empty where a second copy of the pod does no harm. Nothing while a claim is being read.
  std::optional<std::string> why_only_one(const Json& pod, bool has_fixed_ports) {
    if (has_fixed_ports && json::boolean(pod, "spec.hostNetwork").value_or(false))
      return "it would share the node's ports with the live one";
    for (const Json& volume : json::list(pod, "spec.volumes")) {
      const std::string name = json::text(volume, "persistentVolumeClaim.claimName");
      if (name.empty()) continue;
      const bool* is_shareable = turn_.learn(ask::Shareable{{api::types::claim, turn_.resource().meta.ns, name}});
      if (is_shareable == nullptr) return std::nullopt;
      if (!*is_shareable) return fmt::format("the claim \"{}\" takes a single writer", name);
    }
    return "";
  }

  /// The same for a server and its executor.
  std::optional<std::string> why_unsafe(const model::Trials& wanted) {
    if (turn_.options().preflight == Preflight::Image) return "--preflight=image asks for that";
    if (wanted.server.is_null()) return wanted.no_server_because;
    if (const std::string queue = judge::queue_of(turn_.reconciliation()); !queue.empty()) {
      if (wanted.starts_executor) return "its executor would get past Kueue's queue " + queue + ", or preempt in it";
      const bool* is_safe = turn_.learn(ask::NeverPreempts{{api::types::local_queue, turn_.resource().meta.ns, queue}});
      if (is_safe == nullptr) return std::nullopt;
      if (!*is_safe) return "Kueue's queue " + queue + " is not known never to preempt for a trial";
    }
    std::optional<std::string> why = why_only_one(wanted.server, true);
    return why == "" && wanted.starts_executor ? why_only_one(turn_.reconciliation().desired.pods.back().pod, false)
                                               : why;
  }

  /// False while a claim is being read.
  bool has_dropped_unsafe_workers(model::Trials& wanted) {
    std::vector<model::TrialWorker> safe;
    for (model::TrialWorker& worker : wanted.workers) {
      const std::optional<std::string> why = why_only_one(worker.pod, true);
      if (!why) return false;
      if (why->empty()) safe.push_back(std::move(worker));
      if (!why->empty()) wanted.no_workers_because = *why;
    }
    wanted.workers = std::move(safe);
    return true;
  }

  bool plan() {
    const judge::Reconciliation& reconciliation = turn_.reconciliation();
    const std::set<std::string> changing = changing_sets(reconciliation);
    model::Trials wanted = reconciliation.workload->rolling()->trials(reconciliation.desired, changing);
    const bool has_new_server = changing.contains(reconciliation.servers().name);
    const std::optional<std::string> because = why_unsafe(wanted);
    if (!because || (because->empty() && !has_dropped_unsafe_workers(wanted))) return false;
    phase_.wanted = wanted;
    if (!because->empty()) {
      plan_further({}, "the new " + (has_new_server ? reconciliation.servers().name : "workers"), *because);
    } else if (!has_new_server && wanted.workers.empty()) {
      plan_further({}, "the new workers", wanted.no_workers_because);
    } else {
      if (!wanted.no_workers_because.empty())
        turn_.say(Tone::Note, "not tried: some of the new workers, because " + wanted.no_workers_because);
      phase_.queue = {server_trial(reconciliation, wanted)};
    }
    return true;
  }

  void plan_further(const Tried& tried, const std::string& untried = {}, const std::string& because = {}) {
    if (!because.empty())
      turn_.say(Tone::Note, fmt::format("not tried: {}, because {}; only the image is tried", untried, because));
    // A pod that only asks for room would wait in a queue, or preempt there.
    const bool tries_room =
        turn_.options().preflight == Preflight::Full && judge::queue_of(turn_.reconciliation()).empty();
    phase_.tried = tried;
    phase_.queue = further_trials(turn_.reconciliation(), phase_.wanted.value(), tried, tries_room);
  }

  /// An earlier trial, a killed run's too, is in the way of our quota.
  bool is_clear() {
    if (!phase_.cleared) turn_.act(act::EndTrials{});
    if (!phase_.cleared) return false;
    if (turn_.seen.trial_pods.empty() || turn_.since(*phase_.cleared) >= trial_life_without_us) return true;
    if (turn_.since(*phase_.cleared) >= 5s) turn_.wait_for("the last trial's pod to go");
    return false;
  }

  void begin() {
    const std::string suffix = crypto::sha256_hex(turn_.state.run_id + format_micro_time(turn_.now)).substr(0, 5);
    phase_.attempt = {.job = api::fitted_name(turn_.resource().meta.name + "-trial", 46) + "-" + suffix,
                      .began = turn_.now,
                      .extended = turn_.now};
    turn_.report("Trial", "trying " + trial().resource());
    for (const std::string& probe : trial().left_out) turn_.say_once(Tone::Note, "the trial leaves out " + probe);
  }

  void end_attempt() {
    phase_.attempt.reset();
    phase_.cleared.reset();
    turn_.go_on();
  }

  void end_trial() {
    end_attempt();
    turn_.restart_clock();
  }

  void start() {
    const auto* admission = turn_.learn(ask::Admission{attempt().job, with_some_owner(trial().pod, turn_.resource())});
    if (admission == nullptr) return;
    if (admission->unread && admission->unread->fault() != Fault::Forbidden)
      return turned_down(admission->unread->fault(), admission->unread->cause());
    turn_.ledger().has_trials = true;
    turn_.act(act::StartTrial{trial_job(turn_.reconciliation(), attempt().job, trial().pod)});
  }

  void await_pod() {
    const Duration time_in_queue = trial().kind == Kind::Server ? 10s : 60s;
    if (const auto why = why_no_pod(turn_, attempt().job, attempt().began, time_in_queue))
      return turned_down(why->fault(), why->cause());
    if (turn_.since(attempt().began) < 2s) return;
    turn_.wait_for("the trial's Job to make a pod");
    if (turn_.is_overdue()) throw turn_.timeout("--preflight=none goes on without a trial.");
  }

  void turned_down(Fault fault, const std::string& words) {
    const bool is_full = fault == Fault::OverQuota;
    if (trial().kind == Kind::Server && !trial().is_only_for_workers && !is_full) {
      // It is the trial that a policy objects to only if the real pod is known to pass.
      const Json real = with_some_owner(turn_.reconciliation().desired.pods.front().pod, turn_.resource());
      const auto* admission = turn_.learn(ask::Admission{"the server", real}, Turn::once, attempt().began);
      if (admission == nullptr) return;
      if (admission->unread && admission->unread->fault() != Fault::OverQuota)
        refuse(fmt::format("the API server would not take {}: {}", trial().resource(), words), "Correct the spec.");
    }
    if (!is_full && !trial().full_resources.is_null()) {
      trial().take_full_resources();
      return end_attempt();
    }
    do_without(is_full && judge::queue_of(turn_.reconciliation()).empty() ? "the quota has no room for another pod"
                                                                          : words);
  }

  bool has_run_here() {
    return phase_.tried.images.contains(trial().image) || runs_already(turn_.reconciliation(), trial().image);
  }

  /// The trial cannot run, which is not the spec's fault.
  void do_without(const std::string& because) {
    if (trial().kind == Kind::Server) {
      plan_further({}, trial().resource(), because);
      return end_trial();
    }
    const std::string gap = fmt::format("cannot try {}, because {}", trial().resource(), because);
    if (trial().kind == Kind::Room) refuse(gap, "--preflight=image goes on without this check.");
    if (!has_run_here()) refuse(gap, "--preflight=none goes on without a trial.");
    turn_.say(Tone::Note, gap + "; it runs here already");
    next_trial();
  }

  void next_trial() {
    const Kind ended = trial().kind;
    phase_.queue.pop_front();
    end_trial();
    if (ended != Kind::Image || (!phase_.queue.empty() && trial().kind == Kind::Image) || phase_.outputs.empty())
      return;
    std::vector<model::ImageReport> reports;
    for (const model::ImageTrial& wanted : phase_.wanted.value().images) {
      if (phase_.outputs.contains(wanted.image))
        reports.push_back({wanted.set, wanted.image, phase_.outputs.at(wanted.image)});
    }
    if (const auto refusal = turn_.reconciliation().workload->rolling()->judge_images(reports)) {
      const std::string seen = phase_.failure ? "\n" + phase_.failure->cause() : "";
      throw Error(Fault::Refused, turn_.resource().ref().str(), refusal->cause + seen, refusal->hint);
    }
    if (!phase_.failure) turn_.say(Tone::Success, phase_.outputs.size() == 1 ? "the image works" : "the images work");
  }

  void judge_server(const api::Pod& pod) {
    const Ruling ruling = rule_on_server(turn_, trial(), attempt(), pod);
    if (ruling.kind == Ruling::Kind::Open) return;
    Tried tried;
    if (attempt().served) {
      turn_.journal().tried_digests.merge(drift::digests_of(pod));
      tried.add(trial().set, trial().pod);
    }
    if (ruling.kind == Ruling::Kind::Failed) {
      phase_.failure = {Fault::Refused, turn_.resource().ref().str(),
                        fmt::format("the trial of {} failed: {}", trial().resource(), ruling.cause), ruling.hint};
      if (pod.phase == api::PodPhase::Pending) throw Error(*phase_.failure);  // Its image has never run.
      phase_.queue = image_trials(turn_.reconciliation(), phase_.wanted.value());
    } else if (ruling.kind == Ruling::Kind::NotTried) {
      const bool has_served = attempt().served && !trial().is_only_for_workers;
      plan_further(tried, (has_served ? "work on " : "") + trial().resource(), ruling.cause);
    } else {
      for (const Trial& worker : trial().workers) tried.add(worker.set, worker.pod);
      const model::PodTemplate& executors = turn_.reconciliation().desired.pods.back();
      if (trial().starts_executor) tried.add(executors.set, executors.pod);
      plan_further(tried);
    }
    end_trial();
  }

  bool has_printed(const api::Pod& pod) {
    const auto* log = turn_.learn(ask::Log{pod.ref(), "trial"}, 1s);
    if (log == nullptr) return false;
    if (!attempt().answered) attempt().answered = turn_.now;
    if (log->unread && log->unread->is_transient() && turn_.since(*attempt().answered) < 15s) return false;
    if (log->unread)
      turn_.say_once(Tone::Note, "the trial's output is unread, so versions are not compared: " + log->unread->cause());
    phase_.outputs[trial().image] = log->value;
    return true;
  }

  bool has_passed(const api::Pod& pod) {
    if (trial().kind == Kind::Room) return !pod.node.empty();
    const auto container = std::ranges::find(pod.containers, "trial", &api::ContainerStatus::name);
    if (container == pod.containers.end()) return false;
    // Failing to start is past the pull.
    if (trial().kind == Kind::Pull)
      return container->phase != api::ContainerPhase::Waiting ||
             text::starts_with_any(container->reason, {"CreateContainer", "RunContainer"});
    return container->phase == api::ContainerPhase::Terminated && container->exit_code == 0 && has_printed(pod);
  }

  void judge(const api::Pod& pod) {
    if (has_passed(pod)) {
      turn_.journal().tried_digests.merge(drift::digests_of(pod));
      return next_trial();
    }
    if (trial().kind == Kind::Image && (attempt().answered || pod.phase == api::PodPhase::Succeeded))
      return;  // Its log is being read.
    const std::optional<Diagnosis> diagnosis = diagnose(turn_, pod, 0);
    if (diagnosis && diagnosis->trouble.kind == judge::Trouble::Kind::Scheduling) {
      if (gives_up_on_a_node(*diagnosis)) return;
    } else if (diagnosis && diagnosis->is_hopeless) {
      fail(diagnosis->trouble.cause, diagnosis->trouble.hint);
    }
    if (!diagnosis && turn_.since(attempt().began) < 5s) return;
    const std::string why = diagnosis ? ": " + diagnosis->trouble.cause : last_event(turn_, pod).value_or("");
    turn_.wait_for("the trial of " + trial().resource() + (diagnosis ? why : ""));
    if (!turn_.is_overdue()) return;
    if (diagnosis && diagnosis->trouble.kind == judge::Trouble::Kind::Scheduling) refuse_for_room(*diagnosis);
    fail("it did not get there within " + format_duration(turn_.state.settings.timeout) + why,
         "Raise --timeout if it is only slow.");
  }

  /// A trial that could run anywhere, or that can be done without, does not wait for a new node.
  bool gives_up_on_a_node(const Diagnosis& diagnosis) {
    const bool has_fallback = trial().can_go_elsewhere() || (trial().kind != Kind::Room && has_run_here());
    if (!has_fallback && diagnosis.is_hopeless) refuse_for_room(diagnosis);
    if (!has_fallback || diagnosis.lasted < time_to_schedule) return false;
    if (trial().can_go_elsewhere()) {
      trial().go_elsewhere();
      end_attempt();
    } else {
      do_without(diagnosis.trouble.cause);
    }
    return true;
  }

  [[noreturn]] void refuse_for_room(const Diagnosis& diagnosis) {
    if (trial().kind != Kind::Room)
      refuse(fmt::format("cannot try {}, because {}", trial().resource(), diagnosis.trouble.cause),
             "--preflight=none goes on without a trial.");
    const bool is_server = trial().set == turn_.reconciliation().servers().name;
    refuse(fmt::format("no node has room for the new {}{}: {}", trial().set,
                       is_server ? ", even in the old one's place" : "", diagnosis.trouble.cause),
           "Correct its requests or its placement. --preflight=image goes on without this check.");
  }

  Turn& turn_;
  phase::Try& phase_;
};

}  // namespace

void take_turn(Turn& turn, phase::Try& trying) {
  Trier(turn, trying).take_turn();
}

}  // namespace sparkops::rollout
