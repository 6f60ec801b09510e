#include "rollout/health/monitor.hpp"

#include <algorithm>

#include "rollout/run/pods.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/inspect/events.hpp"
#include "sparkops/inspect/pod_proxy.hpp"
#include "sparkops/inspect/queue.hpp"
#include "sparkops/judge/queue.hpp"

namespace sparkops::rollout {
namespace {

bool has_run_to_its_end(const api::Pod& pod) {
  return std::ranges::any_of(pod.containers,
                             [](const api::ContainerStatus& status) { return !status.init && status.exit_code == 0; });
}

}  // namespace

std::optional<std::string> Monitor::awaited_of_server() {
  const judge::Reconciliation& current = run_.current();
  const api::Pod* server = current.server();
  if (server == nullptr || run_.scope.is_leaving(*server)) return "a new " + current.servers().name + " pod";
  if (run_.scope.is_old(*server)) return std::nullopt;
  const std::string name = server->ref().brief();
  if (!has_answered(*server)) {
    if (server->phase != api::PodPhase::Running) return name + " to start";
    // A controller may give a running server another spec, which the server must show too.
    const bool has_controller = current.controller() != nullptr;
    const bool serves = serves_[server->meta.uid].get(run_.runtime(), Duration(250), [&] {
      inspect::PodProxy access(run_.client());
      return answers(run_, *server) && (!has_controller || current.workload->has_taken_spec(access, *server));
    });
    if (!serves) return name + (has_controller ? " to serve" : " to answer on its port");
    answered_.insert(server->meta.uid);
    if (run_.reporter.has_waited() && run_.approval.is_new(*server)) run_.reporter.success(name + " answers");
  }
  return server->ready ? std::nullopt : std::optional(name + " to be Ready");
}

std::optional<std::string> Monitor::awaited_admission() {
  if (judge::waiting_in_queue(run_.current()) == nullptr) return std::nullopt;
  const std::string& why = why_queued_.get(run_.runtime(), std::chrono::seconds(5),
                                           [&] { return inspect::queue_status(run_.client(), run_.current()).why; });
  return "Kueue to admit it" + (why.empty() ? "" : ": " + why);
}

std::optional<std::string> Monitor::awaited_pods() {
  const judge::Reconciliation& current = run_.current();
  const model::Assessment& assessment = current.assessment;
  const Scope& scope = run_.scope;
  std::optional<std::string> old_pods;
  if (std::ranges::any_of(run_.snapshot().pods, [&](const api::Pod& pod) { return scope.is_leaving(pod); }))
    old_pods = "the old pods to go";

  // Only the run that has sent the resource to the queue waits there.
  if (auto admission = run_.revision && !old_pods ? awaited_admission() : std::nullopt) return admission;
  if (const model::ByController* controller = current.controller()) {
    if (!controller->awaited.empty()) return controller->awaited;
    if (!assessment.should_serve()) return std::nullopt;
  }
  if (const auto& lifecycle = assessment.lifecycle; lifecycle && assessment.is_started_job()) {
    const bool is_ours_to_end = run_.snapshot().mode == model::OperatorMode::Absent && !lifecycle->ended &&
                                lifecycle->progress > model::Progress::Running;
    if (lifecycle->progress == model::Progress::Pending || is_ours_to_end)
      return "the application, which is " + lifecycle->state;
  }
  if (!assessment.should_serve()) return old_pods;
  if (old_pods && (current.server() == nullptr || scope.is_leaving(*current.server()))) return old_pods;
  if (auto server = scope.covers(current.servers()) ? awaited_of_server() : std::nullopt) return server;
  if (old_pods) return old_pods;
  for (const judge::JudgedSet& set : current.sets) {
    if (!scope.covers(set) || !current.needs_all_ready(set)) continue;
    const auto ready = std::ranges::count_if(set.pods, [&](const judge::JudgedPod& judged) {
      return judged.counts() && (judged.pod->ready || scope.spared.contains(judged.pod->meta.uid));
    });
    if (ready < set.wanted_count()) return fmt::format("{}: {} of {} ready", set.name, ready, set.wanted_count());
  }
  return std::nullopt;
}

/// The executors that this revision has made, or a worker of each group. A run that resumes a revision takes any.
std::vector<const api::Pod*> Monitor::new_members() const {
  std::vector<const api::Pod*> members;
  for (const judge::JudgedSet& set : run_.current().sets) {
    for (const judge::JudgedPod& judged : set.pods) {
      const api::Pod& pod = *judged.pod;
      if (set.role == model::Role::Server || !judged.counts() || !run_.is_answerable_for(pod) || run_.scope.is_old(pod))
        continue;
      if (set.role == model::Role::Worker && (pod.phase != api::PodPhase::Running || !run_.scope.covers(set))) continue;
      members.push_back(&pod);
      if (set.role == model::Role::Worker) break;
    }
  }
  return members;
}

std::optional<std::string> Monitor::awaited_proof() {
  using Verdict = model::Proof::Verdict;
  const api::Pod* server = run_.current().server();
  if (server == nullptr || proven_.contains(server->meta.uid) || !run_.current().assessment.should_serve())
    return std::nullopt;
  const std::vector<const api::Pod*> members = new_members();
  const bool gets_new_clients = run_.is_answerable_for(*server) || run_.snapshot().is_stand_in_appointed();
  if (!gets_new_clients && (members.empty() || run_.current().executors() != nullptr)) return std::nullopt;

  const std::string name = server->ref().brief();
  const model::Proof proof = provers_.try_emplace(server->meta.uid, run_).first->second.prove(*server, members);
  if (proof.verdict == Verdict::Pending) return proof.words + " on " + name;
  if (proof.verdict == Verdict::Failed) throw Broken({Fault::Failed, server->ref().str(), proof.words});
  if (proof.verdict == Verdict::Passed) run_.reporter.success(name + " " + proof.words);
  if (proof.verdict == Verdict::Untried && !proof.words.empty())
    run_.reporter.note(fmt::format("not tried: work on {}, because {}", name, proof.words));
  proven_.insert(server->meta.uid);
  return std::nullopt;
}

std::optional<model::Setback> Monitor::setback() {
  const model::ByController* controller = run_.current().controller();
  if (controller == nullptr) return std::nullopt;
  if (controller->setback || controller->awaited.empty() || !controller->read_warning) return controller->setback;
  const api::Metadata& resource = run_.snapshot().wanted.meta;
  const std::vector<judge::Event>& events = diagnoser_.events_of(run_.ref(), resource.uid);
  if (events.empty() || !events.back().is_warning || events.back().last_seen < resource.spec_written())
    return std::nullopt;
  return controller->read_warning(events.back().reason, events.back().message);
}

std::string Monitor::fail_on_setback() {
  constexpr std::chrono::seconds patience(10);  // A status lags behind the spec, and a quota behind the pods.
  const std::optional<model::Setback> found = setback();
  if (!found || found->kind == model::Setback::Kind::Passing) {
    set_back_since_.reset();
  } else if (!set_back_since_) {
    set_back_since_ = run_.now();
  } else if (run_.since(*set_back_since_) >= patience) {
    fail(found->blames_spec, run_.error(Fault::Failed, found->cause, found->hint));
  }
  return found ? " (" + text::cut(found->cause, '\n').first + ")" : "";
}

std::string Monitor::fail_on_trouble(const judge::JudgedSet& set) {
  const judge::Reconciliation& current = run_.current();
  const bool is_job = current.assessment.is_started_job();
  if (!run_.scope.covers(set) || current.assessment.type == model::WorkloadType::Schedule ||
      (is_job && set.role != model::Role::Server))
    return {};
  // A worker may lose its head once, while the old head is on its way out.
  const int tolerated_restarts = set.role == model::Role::Worker ? 1 : 0;
  std::set<std::string> causes;
  std::string held_up;
  for (const judge::JudgedPod& judged : set.pods) {
    const api::Pod& pod = *judged.pod;
    if (run_.scope.is_old(pod) || run_.approval.finished_pods.contains(pod.meta.uid) || pod.meta.deleting ||
        pod.ready || (current.controller() != nullptr && judged.stale()) || (is_job && has_run_to_its_end(pod)))
      continue;
    // Of the pods that are held up alike, only one costs requests.
    if (const auto seen = judge::trouble_of(pod, tolerated_restarts); seen && !causes.insert(seen->cause).second)
      continue;
    const std::optional<PodTrouble> trouble = diagnoser_.diagnose(pod, tolerated_restarts);
    // A pod has a reason of its own where no node takes it, or its node has evicted it. Neither is the spec's fault.
    if (trouble && trouble->is_hopeless)
      fail(pod.reason.empty(), {Fault::Failed, pod.ref().str(), trouble->cause, trouble->hint});
    if (trouble && held_up.empty()) held_up = fmt::format(" ({}: {})", pod.ref().brief(), trouble->cause);
  }
  return held_up;
}

Wait Monitor::diagnose(const std::string& awaited) {
  std::string held_up;
  for (const judge::JudgedSet& set : run_.current().sets) {
    if (std::string trouble = fail_on_trouble(set); held_up.empty()) held_up = std::move(trouble);
  }
  return {awaited + held_up + fail_on_setback()};
}

void Monitor::fail_if_ended() {
  const auto& lifecycle = run_.current().assessment.lifecycle;
  const Approval& approval = run_.approval;
  if (!lifecycle || lifecycle->progress != model::Progress::Failed) return;
  if (approval.had_ended && lifecycle->ended && run_.options.undo_to)
    throw run_.error(
        Fault::Failed,
        fmt::format("the application has ended for good ({}), so no spec brings a server back", lifecycle->state),
        "Delete it, and create it anew.");
  const std::vector<judge::JudgedPod>& drivers = run_.current().servers().pods;
  const bool has_new_driver_failed = std::ranges::any_of(drivers, [&](const judge::JudgedPod& judged) {
    return approval.is_new(*judged.pod) && (!judged.pod->active() || judge::trouble_of(*judged.pod));
  });
  if (!has_new_driver_failed && (approval.had_ended || !lifecycle->ended)) return;
  for (const judge::JudgedPod& judged : drivers) {
    const api::Pod& pod = *judged.pod;
    if (const auto trouble = judge::trouble_of(pod))
      fail(pod.reason.empty(),
           {Fault::Failed, pod.ref().str(), inspect::explain(run_.client(), pod, *trouble), trouble->hint});
  }
  throw run_.error(Fault::Failed, fmt::format("the application is {}: {}", lifecycle->state, lifecycle->message));
}

}  // namespace sparkops::rollout
