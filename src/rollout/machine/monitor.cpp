#include "rollout/machine/monitor.hpp"

#include <algorithm>

#include "rollout/departures.hpp"
#include "rollout/machine/phases.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/judge/queue.hpp"

namespace sparkops::rollout {
namespace {

using model::Role;

std::optional<std::string> awaited_of_server(Turn& turn) {
  const api::Pod* server = turn.reconciliation().server();
  if (server == nullptr || turn.scope().leaving.contains(server->meta.uid))
    return "a new " + turn.reconciliation().servers().name + " pod";
  if (turn.scope().spared.contains(server->meta.uid)) return std::nullopt;
  const std::string name = server->ref().brief();
  if (!turn.vigil().answered.contains(server->meta.uid)) {
    if (server->phase != api::PodPhase::Running) return name + " to start";
    // A controller may give a server another spec in place, so an answer from before that is none.
    const bool is_delegated = turn.reconciliation().controller() != nullptr;
    const bool* serves =
        turn.learn(ask::Serves{*server, is_delegated}, Duration(250), is_delegated ? turn.state.entered : Time());
    if (serves == nullptr || !*serves) return name + (is_delegated ? " to serve" : " to answer on its port");
    turn.vigil().answered.insert(server->meta.uid);
    if (!turn.state.wait.awaited.empty() && !turn.journal().approval.old_pods.contains(server->meta.uid))
      turn.say(Tone::Success, name + " answers");
  }
  return server->ready ? std::nullopt : std::optional(name + " to be Ready");
}

std::optional<model::Setback> setback_of(Turn& turn) {
  const model::ByController& delegation = *turn.reconciliation().controller();

  if (delegation.setback || delegation.awaited.empty() || !delegation.read_warning) return delegation.setback;
  const api::Object& resource = turn.resource();
  const auto* events = turn.learn(ask::Events{resource.ref(), resource.meta.uid}, std::chrono::seconds(4));
  if (events == nullptr || events->empty()) return std::nullopt;
  const judge::Event& last = events->back();
  if (!last.is_warning || last.last_seen < resource.meta.spec_written()) return std::nullopt;
  return delegation.read_warning(last.reason, last.message);
}

/// Returns what holds a controller up that may still get there, to follow what is awaited.
std::string fail_on_setback(Turn& turn) {
  constexpr std::chrono::seconds patience(10);  // A status lags behind the spec, and a quota behind the pods.
  const std::optional<model::Setback> setback =
      turn.reconciliation().controller() != nullptr ? setback_of(turn) : std::nullopt;
  std::optional<Time>& since = turn.vigil().set_back;
  if (!setback || setback->kind == model::Setback::Kind::Passing) {
    since.reset();
  } else if (turn.since(since ? *since : since.emplace(turn.now)) >= patience) {
    fail(turn, setback->blames_spec, {Fault::Failed, turn.resource().ref().str(), setback->cause, setback->hint});
  }
  return setback ? " (" + text::cut(setback->cause, '\n').first + ")" : "";
}

bool has_run_to_its_end(const api::Pod& pod) {
  return std::ranges::any_of(pod.containers,
                             [](const api::ContainerStatus& status) { return !status.init && status.exit_code == 0; });
}

bool lacks_pods_that_could_be_there(Turn& turn, const judge::JudgedSet& set) {
  const bool makes_room = std::ranges::any_of(set.pods, [&](const judge::JudgedPod& judged) {
    return judged.pod->meta.deleting || turn.scope().leaving.contains(judged.pod->meta.uid);
  });
  const api::Pod* server = turn.reconciliation().server();
  const bool could_be_made =
      set.role == Role::Server ||
      (server != nullptr && (set.role == Role::Worker || turn.vigil().answered.contains(server->meta.uid)));
  return turn.scope().present(set) < set.wanted_count() && !makes_room && could_be_made;
}

}  // namespace

int Scope::present(const judge::JudgedSet& set) const {
  return static_cast<int>(std::ranges::count_if(set.pods, [&](const judge::JudgedPod& judged) {
    return judged.counts() && !leaving.contains(judged.pod->meta.uid);
  }));
}

std::optional<std::string> awaited_pods(Turn& turn) {
  const judge::Reconciliation& reconciliation = turn.reconciliation();
  const Scope& scope = turn.scope();
  const bool has_old = std::ranges::any_of(reconciliation.snapshot().pods,
                                           [&](const api::Pod& pod) { return scope.leaving.contains(pod.meta.uid); });
  std::optional<std::string> old_pods;
  if (has_old) old_pods = "the old pods to go";
  // Only the run that sent it to the queue waits there, and one that only looks on.
  if (judge::waiting_in_queue(reconciliation) != nullptr && !has_old &&
      (turn.journal().revision || turn.state.run_id.empty())) {
    const std::string* why = turn.learn(ask::WhyQueued{}, std::chrono::seconds(5));
    return "Kueue to admit it" + (why != nullptr && !why->empty() ? ": " + *why : "");
  }
  if (const auto* delegation = reconciliation.controller()) {
    if (!delegation->awaited.empty()) return delegation->awaited;
    if (!reconciliation.assessment.should_serve()) return std::nullopt;
  }
  if (reconciliation.assessment.is_suspended) return old_pods;
  if (const auto& lifecycle = reconciliation.assessment.lifecycle;
      lifecycle && reconciliation.assessment.is_started_job()) {
    const bool releases = reconciliation.snapshot().mode == model::OperatorMode::Absent && !lifecycle->ended &&
                          lifecycle->progress > model::Progress::Running;
    if (lifecycle->progress == model::Progress::Pending || releases)
      return "the application, which is " + lifecycle->state;
    return old_pods;
  }
  if (has_old && (reconciliation.server() == nullptr || scope.leaving.contains(reconciliation.server()->meta.uid)))
    return old_pods;
  if (auto server = scope.covers(reconciliation.servers()) ? awaited_of_server(turn) : std::nullopt) return server;
  if (has_old) return old_pods;
  for (const judge::JudgedSet& set : reconciliation.sets) {
    if (!scope.covers(set) || !reconciliation.needs_all_ready(set)) continue;
    const auto ready = std::ranges::count_if(set.pods, [&](const judge::JudgedPod& judged) {
      return judged.counts() && (judged.pod->ready || scope.spared.contains(judged.pod->meta.uid));
    });
    if (ready < set.wanted_count()) return fmt::format("{}: {} of {} ready", set.name, ready, set.wanted_count());
  }
  return std::nullopt;
}

std::optional<Diagnosis> diagnose(Turn& turn, const api::Pod& pod, int tolerated_restarts) {
  std::optional<judge::Trouble> trouble = judge::trouble_of(pod, tolerated_restarts);
  if (!trouble) {
    // Between two attempts at a pull, a container is only being created.
    if (pod.phase != api::PodPhase::Pending) turn.vigil().troubled.erase(pod.meta.uid);
    return std::nullopt;
  }
  auto& [kind, began] = turn.vigil().troubled.try_emplace(pod.meta.uid, trouble->kind, turn.now).first->second;
  if (std::exchange(kind, trouble->kind) != trouble->kind) began = turn.now;
  Diagnosis diagnosis{.trouble = *trouble, .lasted = turn.since(began)};
  if (trouble->kind != judge::Trouble::Kind::Crash) {
    const auto* events = turn.learn(ask::Events{pod.ref(), pod.meta.uid}, std::chrono::seconds(5));
    if (events == nullptr) return diagnosis;
    diagnosis.trouble = judge::trouble_of(pod, tolerated_restarts, *events).value_or(*trouble);
  }
  if (!diagnosis.trouble.outlasts_hope(diagnosis.lasted)) return diagnosis;
  if (const std::string* explanation = turn.learn(ask::Explanation{pod, diagnosis.trouble})) {
    diagnosis.trouble.cause = *explanation;
    diagnosis.is_hopeless = true;
  }
  return diagnosis;
}

std::string fail_on_trouble(Turn& turn) {
  const bool is_job = turn.reconciliation().assessment.is_started_job();
  if (turn.reconciliation().assessment.type == model::WorkloadType::Schedule) return fail_on_setback(turn);
  std::string held_up;
  for (const judge::JudgedSet& set : turn.reconciliation().sets) {
    if (!turn.scope().covers(set) || (is_job && set.role != Role::Server)) continue;
    // Of a set's pods that are held up alike, one speaks for all.
    std::set<std::string> causes;
    for (const judge::JudgedPod& judged : set.pods) {
      const api::Pod& pod = *judged.pod;
      if (turn.scope().is_old(pod) || turn.journal().approval.long_finished.contains(pod.meta.uid) ||
          pod.meta.deleting || pod.ready || (turn.reconciliation().controller() != nullptr && judged.stale()) ||
          (is_job && has_run_to_its_end(pod)))
        continue;
      // A worker may lose its head once, while the old one is on its way out.
      const int tolerated_restarts = set.role == Role::Worker ? 1 : 0;
      const auto trouble = judge::trouble_of(pod, tolerated_restarts);
      if (trouble && !causes.insert(trouble->cause).second) continue;
      const std::optional<Diagnosis> diagnosis = diagnose(turn, pod, tolerated_restarts);
      if (!diagnosis) continue;
      if (diagnosis->is_hopeless) {
        // A pod has a reason of its own where no node takes it, or its node has put it out.
        fail(turn, pod.reason.empty(),
             {Fault::Failed, pod.ref().str(), diagnosis->trouble.cause, diagnosis->trouble.hint});
      }
      if (held_up.empty()) held_up = fmt::format(" ({}: {})", pod.ref().brief(), diagnosis->trouble.cause);
    }
  }
  return held_up + fail_on_setback(turn);
}

// Operators and Spark log a pod that is turned down, and tell nobody. So we ask the API server ourselves.
void fail_on_shortage(Turn& turn) {
  constexpr std::chrono::seconds between_checks(4);
  if (!turn.reconciliation().assessment.should_serve()) return;
  for (const judge::JudgedSet& set : turn.reconciliation().sets) {
    if (!turn.scope().covers(set) || !lacks_pods_that_could_be_there(turn, set)) {
      turn.vigil().short_of.erase(set.name);
      continue;
    }
    const Time began = turn.vigil().short_of.try_emplace(set.name, turn.now).first->second;
    if (turn.since(began) < between_checks) continue;
    const auto* admission =
        turn.learn(ask::Admission{"missing " + set.name, with_some_owner(set.wanted->pod, turn.resource())},
                   between_checks, began);
    if (admission == nullptr || !admission->unread || admission->unread->fault() == Fault::Forbidden) continue;
    // A quota takes a moment to notice that the old pod is gone.
    if (admission->unread->fault() == Fault::OverQuota && turn.since(began) < between_checks * 3 + Duration(500))
      continue;
    fail(turn, admission->unread->fault() == Fault::Rejected,
         {Fault::Failed, turn.resource().ref().str(),
          fmt::format("no {} pod can be created: {}", set.name, admission->unread->cause())});
  }
}

void fail_if_ended(Turn& turn) {
  const auto& lifecycle = turn.reconciliation().assessment.lifecycle;
  const Approval& approval = turn.journal().approval;
  if (!lifecycle || lifecycle->progress != model::Progress::Failed) return;
  const std::vector<judge::JudgedPod>& drivers = turn.reconciliation().servers().pods;
  const bool is_ours = std::ranges::any_of(drivers, [&](const judge::JudgedPod& judged) {
    return !approval.old_pods.contains(judged.pod->meta.uid) &&
           (!judged.pod->active() || judge::trouble_of(*judged.pod));
  });
  if (approval.had_ended && lifecycle->ended && turn.options().undo_to)
    throw Error(
        Fault::Failed, turn.resource().ref().str(),
        fmt::format("the application has ended for good ({}), so no spec brings a server back", lifecycle->state),
        "Delete it, and create it anew.");
  if (!is_ours && (approval.had_ended || !lifecycle->ended)) return;
  for (const judge::JudgedPod& judged : drivers) {
    const auto trouble = judge::trouble_of(*judged.pod);
    if (!trouble) continue;
    const std::string* explanation = turn.learn(ask::Explanation{*judged.pod, *trouble});
    if (explanation == nullptr) return;
    fail(turn, judged.pod->reason.empty(), {Fault::Failed, judged.pod->ref().str(), *explanation, trouble->hint});
  }
  throw Error(Fault::Failed, turn.resource().ref().str(),
              fmt::format("the application is {}: {}", lifecycle->state, lifecycle->message));
}

}  // namespace sparkops::rollout
