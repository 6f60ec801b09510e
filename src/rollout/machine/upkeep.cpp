#include "rollout/machine/upkeep.hpp"

#include <algorithm>

#include "rollout/departures.hpp"
#include "rollout/machine/monitor.hpp"
#include "rollout/machine/phases.hpp"
#include "rollout/machine/silent_operator.hpp"
#include "sparkops/api/names.hpp"
#include "sparkops/base/crypto.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/bookkeeping/apply.hpp"

namespace sparkops::rollout {
namespace {

const api::Metadata* find_in_view(const Turn& turn, const std::string& uid) {
  if (turn.resource().meta.uid == uid) return &turn.resource().meta;
  const api::Pod* pod = turn.reconciliation().snapshot().find_pod(uid);
  return pod == nullptr ? nullptr : &pod->meta;
}

/// A view that lags behind our own writes would have us make them twice.
bool awaits_own_writes(Turn& turn) {
  constexpr std::chrono::seconds usual_lag(2);
  constexpr std::chrono::seconds longest_lag(5);  // A list that is this much later has the last word.
  std::map<std::string, Ledger::Unseen>& unseen = turn.ledger().unseen;
  std::erase_if(unseen, [&](const auto& entry) {
    const api::Metadata* object = find_in_view(turn, entry.first);
    const std::string version = object != nullptr ? object->resource_version : "";
    return version != entry.second.version_before || turn.seen.view->looked >= entry.second.written + longest_lag;
  });
  if (unseen.empty()) return false;
  if (turn.since(std::max(unseen.begin()->second.written, turn.seen.view->looked)) >= usual_lag)
    turn.look_again(Lens::Sight::Watched);
  return true;
}

void write_status(Turn& turn) {
  const Json& status = turn.reconciliation().assessment.status;
  const Ledger& ledger = turn.ledger();
  if (status.is_null() || ledger.status_is_forbidden) return;
  // A CRD may drop a field of it, which writing it again would not mend.
  if (ledger.status.first == without_update_time(status) &&
      ledger.status.second == json::member(turn.resource().body, "status"))
    return;
  turn.act(act::WriteStatus{status, turn.resource().meta.resource_version});
  if (const auto& lifecycle = turn.reconciliation().assessment.lifecycle)
    turn.report(lifecycle->state, "the application is " + lifecycle->state);
}

bool is_due(Turn& turn, const model::Step& step) {
  if (step.part == model::Part::Pods || !step.held_back.empty()) return false;
  // A webhook or a controller that undoes a step would otherwise keep us here for ever.
  const auto before = turn.ledger().steps.find(step.target);
  return before == turn.ledger().steps.end() || before->second != essence_of(step);
}

bool must_wait_for_controller(Turn& turn, const model::Step& step) {
  const auto& last = turn.ledger().last_route_step;
  return last && route::hands_over(last->step, step) && turn.since(last->taken) < route::controller_lag;
}

void take_steps(Turn& turn) {
  const model::Step* last = nullptr;
  for (const model::Step& step : turn.reconciliation().plan.steps) {
    if (!is_due(turn, step)) continue;
    if (must_wait_for_controller(turn, step) || (last != nullptr && route::hands_over(*last, step))) return;
    turn.act(act::TakeStep{step});
    if (step.part == model::Part::Spec) return;
    last = &step;
  }
}

/// Pods that have ended, and the like. Any other goes in a wave.
void delete_debris(Turn& turn) {
  const std::vector<Departure> drained = departures(turn.reconciliation());
  for (const model::Step& step : turn.reconciliation().plan.steps) {
    if (step.part == model::Part::Pods && step.action() == model::Action::Delete && step.held_back.empty() &&
        !turn.scope().leaving.contains(step.uid()) && std::ranges::count(drained, &step, &Departure::step) == 0)
      turn.act(act::TakeStep{step});
  }
}

Json named_and_stamped(const Turn& turn, const judge::JudgedSet& set, Json pod, int number) {
  constexpr std::size_t longest_prefix = 58;
  pod["metadata"]["annotations"][api::keys::stamp] = judge::Stamp::of(*set.wanted).encode();
  if (!json::text(pod, "metadata.name").empty()) return pod;
  // The fingerprint tells a rollback's pods from those before it.
  const std::string seed = fmt::format("{} {} {}", turn.state.run_id, turn.seen.view->fingerprint, number);
  pod["metadata"]["name"] =
      json::text(pod, "metadata.generateName").substr(0, longest_prefix) + crypto::sha256_hex(seed).substr(0, 5);
  return pod;
}

/// With no operator. Workers wait for a server that is there to stay.
void create_missing(Turn& turn, bool server_stays) {
  constexpr std::size_t most_in_a_turn = 100;
  const judge::Reconciliation& reconciliation = turn.reconciliation();
  if (reconciliation.snapshot().mode == model::OperatorMode::Present) return;
  for (const judge::JudgedSet& set : reconciliation.sets) {
    const bool is_server = set.role == model::Role::Server;
    // Never two servers, not even while one terminates.
    const bool in_the_way = std::ranges::any_of(set.pods, [&](const judge::JudgedPod& judged) {
      return is_server || turn.scope().leaving.contains(judged.pod->meta.uid);
    });
    if (set.live->missing.count == 0 || in_the_way || (!is_server && !server_stays)) continue;
    for (const auto& refusal : {reconciliation.desired.cannot_build, reconciliation.assessment.cannot_replace_any,
                                reconciliation.assessment.clash}) {
      if (refusal) bookkeeping::throw_first(reconciliation.plan.resource, {*refusal});
    }
    if (is_server) bookkeeping::throw_first(reconciliation.plan.resource, reconciliation.routes.login_lapses);
    int number = turn.ledger().pods_created;
    for (Json& missing : set.live->missing.build(most_in_a_turn)) {
      Json pod = named_and_stamped(turn, set, std::move(missing), number++);
      const std::string name = api::ref_of(api::types::pod, pod).brief();
      turn.act(act::CreatePod{std::move(pod)});
      turn.report("Created", "created " + name);
    }
    return;
  }
}

}  // namespace

Json essence_of(const model::Step& step) {
  const auto* patch = std::get_if<model::Patch>(&step.operation);
  return Json::array({step.uid(), step.desired(), patch != nullptr ? patch->patch : Json()});
}

Json without_update_time(Json status) {
  json::erase(status, "lastUpdateTime");
  return status;
}

bool awaits_controller(Turn& turn) {
  if (auto& last = turn.ledger().last_route_step; last && turn.reconciliation().routes.awaits_status) {
    if (turn.since(last->taken) < route::controller_lag) return true;
    // One more look. What a slower controller makes due is left to the next run.
    last.reset();
    turn.look_at_related_objects();
    return true;
  }
  return std::ranges::any_of(turn.reconciliation().plan.steps,
                             [&](const model::Step& step) { return is_due(turn, step); });
}

bool looks_around_new_server(Turn& turn) {
  const api::Pod* server = turn.reconciliation().server();
  if (server == nullptr || std::exchange(turn.vigil().server, server->meta.uid) == server->meta.uid) return false;
  turn.look_at_related_objects();
  return true;
}

bool keep_up_routes(Turn& turn) {
  if (!looks_around_new_server(turn) && turn.holds_lease()) take_steps(turn);
  return turn.is_busy();
}

bool keep_up(Turn& turn, bool server_is_next) {
  if (awaits_own_writes(turn) || steps_back(turn)) return true;
  if (!turn.journal().owes_server) require_approved_spec(turn, "rollout");
  const api::Pod* server = turn.reconciliation().server();
  if (looks_around_new_server(turn)) return true;
  if (!turn.holds_lease()) {
    fail_if_ended(turn);
    return turn.is_busy();
  }
  const bool server_stays = server != nullptr && !turn.scope().leaving.contains(server->meta.uid) && !server_is_next;
  // The status first: it is the only record of an outcome once the pod is deleted.
  write_status(turn);
  if (!turn.is_busy()) fail_if_ended(turn);
  if (!turn.is_busy()) take_steps(turn);
  if (!turn.is_busy()) delete_debris(turn);
  if (!turn.is_busy()) create_missing(turn, server_stays);
  if (!turn.is_busy()) verify_successors(turn);
  return turn.is_busy();
}

}  // namespace sparkops::rollout
