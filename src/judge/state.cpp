#include "sparkops/judge/state.hpp"

#include <algorithm>

#include "sparkops/base/format.hpp"
#include "sparkops/judge/losses.hpp"
#include "sparkops/judge/queue.hpp"
#include "sparkops/judge/suspension.hpp"
#include "sparkops/judge/trouble.hpp"
#include "sparkops/model/builders.hpp"

namespace sparkops::judge {
namespace {

using MaybeStanding = std::optional<Standing>;

constexpr std::chrono::minutes time_to_start(3);

std::string last_server(const Reconciliation& reconciliation) {
  const std::vector<JudgedPod>& servers = reconciliation.servers().pods;
  const auto last =
      std::ranges::max_element(servers, {}, [](const JudgedPod& judged) { return judged.pod->meta.created; });
  return last == servers.end() ? "" : last->pod->meta.name;
}

MaybeStanding by_queue(const Reconciliation& reconciliation, const Signs& signs) {
  if (waiting_in_queue(reconciliation) == nullptr || signs.queue.kind == QueueStatus::Kind::NoKueue)
    return std::nullopt;
  return Standing{State::Queued, fmt::format("it waits in Kueue's queue {}{}{}", queue_of(reconciliation),
                                             signs.queue.why.empty() ? "" : ": ", signs.queue.why)};
}

std::string why_suspended(const Reconciliation& reconciliation) {
  const std::optional<Suspension> record = suspension_of(*reconciliation.resource);
  if (!record) return "the spec suspends it";
  return fmt::format("by {} at {}{}", record->user, format_time(record->time),
                     is_half_suspended(reconciliation) ? ", which is not finished" : "");
}

MaybeStanding by_lifecycle(const Reconciliation& reconciliation) {
  if (!reconciliation.assessment.why_leaving.empty())
    return Standing{State::Leaving, reconciliation.assessment.why_leaving};
  if (reconciliation.assessment.is_suspended) return Standing{State::Suspended, why_suspended(reconciliation)};
  const auto& lifecycle = reconciliation.assessment.lifecycle;
  if (!lifecycle) return std::nullopt;
  if (lifecycle->progress == model::Progress::Succeeded) return Standing{State::Succeeded, lifecycle->message};
  if (lifecycle->progress == model::Progress::Failed && reconciliation.controller() == nullptr)
    return Standing{State::Failed, lifecycle->message, last_server(reconciliation)};
  if (reconciliation.assessment.is_started_job() && lifecycle->progress == model::Progress::Running)
    return Standing{State::Running, "the job runs"};
  return std::nullopt;
}

MaybeStanding by_setback(const Reconciliation& reconciliation) {
  using Kind = model::Setback::Kind;
  const auto* controller = reconciliation.controller();
  if (controller == nullptr) return std::nullopt;
  if (const auto& setback = controller->setback) {
    const bool is_up = reconciliation.server() != nullptr && reconciliation.server()->ready;
    if (setback->kind == Kind::Ignored) return Standing{State::Stale, setback->cause};
    const bool is_down = setback->kind == Kind::Final && (!is_up || reconciliation.assessment.lifecycle);
    return Standing{is_down ? State::Failed : State::Degraded, setback->cause,
                    is_up ? "" : last_server(reconciliation)};
  }
  if (reconciliation.assessment.type != model::WorkloadType::Schedule) return std::nullopt;
  return controller->outlook.empty() ? Standing{State::Pending, "waiting for " + controller->awaited}
                                     : Standing{State::Scheduled, controller->outlook};
}

/// The state while the server is up and its controller is still replacing pods.
MaybeStanding by_controller(const Reconciliation& reconciliation) {
  const auto* controller = reconciliation.controller();
  if (controller == nullptr) return std::nullopt;
  for (const JudgedSet& set : reconciliation.sets) {
    for (const JudgedPod& judged : set.pods) {
      const api::Pod& pod = *judged.pod;
      if (const auto trouble = trouble_of(pod); trouble && pod.active() && !pod.ready && !judged.stale())
        return Standing{State::Degraded, pod.meta.name + ": " + trouble->cause, pod.meta.name};
    }
  }
  if (const auto& lifecycle = reconciliation.assessment.lifecycle)
    return Standing{State::Starting, "the job is " + lifecycle->state, reconciliation.server()->meta.name};
  if (controller->awaited.empty() || reconciliation.is_braked()) return std::nullopt;
  return Standing{reconciliation.servers().stale_count() > 0 ? State::RollingOut : State::Starting,
                  "waiting for " + controller->awaited, reconciliation.server()->meta.name};
}

MaybeStanding by_server(const Reconciliation& reconciliation, const Signs& signs) {
  const JudgedSet& servers = reconciliation.servers();
  const api::Pod* server = reconciliation.server();
  const Time now = reconciliation.snapshot().now;
  if (server == nullptr) {
    if (servers.finished_count() > 0)
      return Standing{State::Failed, "the " + servers.name + " has ended", last_server(reconciliation)};
    const bool absent = reconciliation.snapshot().mode == model::OperatorMode::Absent;
    const api::Metadata& resource = reconciliation.snapshot().wanted.meta;
    return Standing{State::Pending,
                    "there is no " + servers.name + " pod" + (absent ? ", and no operator to make one" : " yet"), "",
                    servers.pods.empty() && now - std::max(resource.created, resource.spec_written()) > time_to_start};
  }
  const std::string& name = server->meta.name;
  const bool is_overdue = now - server->meta.created > time_to_start;
  if (const auto trouble = trouble_of(*server); trouble && !server->ready) {
    return Standing{trouble->kind == Trouble::Kind::Scheduling ? State::Pending : State::Failed,
                    name + ": " + trouble->cause, name, is_overdue};
  }
  if (!server->ready) return Standing{State::Starting, name + " is not ready", name, is_overdue};
  if (signs.server_answers != false) return std::nullopt;
  if (now - server->last_start() > time_to_start)
    return Standing{State::Degraded, name + " is Ready, and does not answer on its port", name};
  return Standing{State::Starting, name + " is Ready, and does not answer on its port yet", name};
}

MaybeStanding by_members(const Reconciliation& reconciliation) {
  const bool young = reconciliation.snapshot().now - reconciliation.server()->meta.created < time_to_start;
  for (const JudgedSet& set : reconciliation.sets) {
    if (set.ready_count() >= set.wanted_count() || !reconciliation.needs_all_ready(set)) continue;
    for (const JudgedPod& judged : set.pods) {
      if (const auto trouble = trouble_of(*judged.pod); trouble && judged.pod->active())
        return Standing{State::Degraded, judged.pod->meta.name + ": " + trouble->cause, judged.pod->meta.name};
    }
    const auto unready =
        std::ranges::find_if(set.pods, [](const JudgedPod& judged) { return judged.counts() && !judged.pod->ready; });
    // Where a pod is missing altogether, a driver's log says why it made none.
    const std::string maker = set.role == model::Role::Executor ? reconciliation.server()->meta.name : "";
    return Standing{young ? State::Starting : State::Degraded,
                    fmt::format("{}: {} of {} ready", set.name, set.ready_count(), set.wanted_count()),
                    unready == set.pods.end() ? maker : unready->pod->meta.name};
  }
  return std::nullopt;
}

MaybeStanding by_pause(const Reconciliation& reconciliation) {
  const std::vector<const api::Object*> paused = reconciliation.paused_services();
  if (paused.empty()) return std::nullopt;
  return Standing{State::Degraded, paused.front()->ref().brief() + " takes no calls, since a rollout left it paused"};
}

MaybeStanding by_losses(const Signs& signs) {
  if (signs.lost_applications.empty()) return std::nullopt;
  return Standing{.state = State::Degraded,
                  .reason = "a rollout has lost " + name_applications(signs.lost_applications),
                  .lost_applications = signs.lost_applications};
}

MaybeStanding by_plan(const Reconciliation& reconciliation) {
  if (reconciliation.plan.steps.empty() && reconciliation.plan.route_refusals.empty()) return std::nullopt;
  if (reconciliation.plan.steps.empty())
    return Standing{State::Stale, reconciliation.plan.route_refusals.front().cause};
  if (awaits_login(reconciliation))
    return Standing{State::Stale, "the " + reconciliation.servers().name + " needs a restart to turn the login on"};
  const model::Step& step = reconciliation.plan.steps.front();
  if (!step.reasons.empty()) return Standing{State::Stale, step.target.brief() + ": " + step.reasons.front()};
  return Standing{State::Stale, step.target.brief() + " needs an update" +
                                    (step.changes.empty() ? "" : " of " + model::fields_of(step.changes))};
}

}  // namespace

Standing standing_of(const Reconciliation& reconciliation, const Signs& signs) {
  MaybeStanding found = by_queue(reconciliation, signs);
  if (!found) found = by_lifecycle(reconciliation);
  if (!signs.lease_holder.empty()) found = {State::RollingOut, "by " + signs.lease_holder};
  if (!found) found = by_pause(reconciliation);
  if (!found) found = by_setback(reconciliation);
  if (!found) found = by_server(reconciliation, signs);
  if (!found) found = by_controller(reconciliation);
  if (!found) found = by_members(reconciliation);
  if (!found) found = by_losses(signs);
  if (!found) found = by_plan(reconciliation);
  if (const api::Pod* stand_in = reconciliation.snapshot().serving_stand_in(); stand_in != nullptr && found)
    found->reason += "; " + stand_in->ref().brief() + " serves meanwhile";
  return found.value_or(Standing{State::Serving, "every pod is ready and current"});
}

bool awaits_login(const Reconciliation& reconciliation) {
  return reconciliation.login_change() == LoginChange::TurnedOn && reconciliation.plan.restarts() > 0;
}

std::string_view name_of(State state) {
  constexpr std::array names{"Pending",   "Starting", "Serving",   "Degraded",  "Stale",  "RollingOut", "Failed",
                             "Suspended", "Running",  "Succeeded", "Scheduled", "Queued", "Leaving"};
  return names.at(static_cast<std::size_t>(state));
}

std::string pod_condition(const api::Pod& pod) {
  if (pod.meta.deleting) return "Terminating";
  for (const api::ContainerStatus& container : pod.containers) {
    if (!container.reason.empty() && !(container.init && container.exit_code == 0)) return container.reason;
  }
  return pod.reason.empty() ? std::string(name_of(pod.phase)) : pod.reason;
}

}  // namespace sparkops::judge
