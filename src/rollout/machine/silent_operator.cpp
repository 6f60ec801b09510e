#include "rollout/machine/silent_operator.hpp"

#include <algorithm>

#include "sparkops/base/format.hpp"
#include "sparkops/base/version.hpp"

namespace sparkops::rollout {
namespace {

using model::OperatorMode;
using model::Role;

void act_for_operator(Turn& turn, const judge::JudgedSet& set, Duration patience) {
  const judge::Reconciliation& reconciliation = turn.reconciliation();
  const std::string silence =
      fmt::format("{} has made no {} pod in {}", reconciliation.resource->kind->info().operator_name, set.name,
                  format_duration(patience));
  if (turn.options().mode)
    throw Error(Fault::Failed, reconciliation.plan.resource.str(),
                silence + ", and --operator=present keeps us from making it",
                "Check the operator, or run again with --operator=absent.");
  const auto not_allowed = reconciliation.snapshot().may_make_pods()
                               ? std::nullopt
                               : std::optional(judge::refusal_to_make_pods(reconciliation.plan.resource));
  for (const auto& refusal :
       {not_allowed, reconciliation.desired.cannot_build, reconciliation.assessment.cannot_replace_any,
        reconciliation.assessment.cannot_replace_server}) {
    if (refusal)
      throw Error(Fault::Failed, reconciliation.plan.resource.str(), silence + ", and we stop: " + refusal->cause,
                  refusal->hint);
  }
  turn.say(Tone::Warning, silence + ", so we create it ourselves");
  // Two pods of one name cannot be, and two with generated names can.
  const bool risks_second_server = set.role == Role::Server && json::text(set.wanted->pod, "metadata.name").empty();
  turn.vigil().takeover = {turn.now, turn.ledger().pods_created, risks_second_server};
  turn.state.lens.mode = OperatorMode::Absent;
  turn.look_at_related_objects();
}

}  // namespace

void mind_operator(Turn& turn) {
  const judge::Reconciliation& reconciliation = turn.reconciliation();
  if (reconciliation.snapshot().mode == OperatorMode::Absent) return;
  const Duration patience = time_for_operator + reconciliation.assessment.operator_delay;
  for (const judge::JudgedSet& set : reconciliation.sets) {
    const bool is_depleted =
        turn.ledger().evictions > 0 || std::ranges::any_of(set.live->members, &model::Member::is_superseded);
    const bool is_owed = set.role == Role::Server || (set.role == Role::Worker && is_depleted);
    const auto shortage = turn.vigil().short_of.find(set.name);
    if (!is_owed || shortage == turn.vigil().short_of.end() || turn.since(shortage->second) < patience) continue;
    // A watch that says nothing is no evidence that there is no pod.
    if (turn.seen.view->looked < shortage->second + patience) return turn.look_again(Lens::Sight::Watched);
    return act_for_operator(turn, set, patience);
  }
}

bool steps_back(Turn& turn) {
  std::optional<Vigil::Takeover>& takeover = turn.vigil().takeover;
  // Until we have made a pod, all the evidence is of the operator.
  if (!takeover || takeover->is_over || turn.ledger().pods_created == takeover->pods_created_before ||
      cluster::operator_evidence(turn.reconciliation().snapshot()) != OperatorMode::Present)
    return false;
  takeover->is_over = true;
  turn.say(Tone::Note, turn.reconciliation().resource->kind->info().operator_name + " is at work again");
  turn.state.lens.mode = OperatorMode::Present;
  turn.look_at_related_objects();
  return true;
}

bool may_get_second_server(Turn& turn) {
  constexpr Duration longest_request = std::chrono::seconds(65);
  const std::optional<Vigil::Takeover>& takeover = turn.vigil().takeover;
  const api::Pod* server = turn.reconciliation().server();
  const bool is_ours = server != nullptr && server->creator() != nullptr && server->creator()->manager == product_name;
  if (!takeover || !takeover->risks_second_server || !is_ours ||
      turn.since(takeover->since) >= longest_request - time_for_operator)
    return false;
  if (turn.options().wait) return true;
  turn.say_once(Tone::Warning,
                "if the operator was only slow, there will be two servers; run the command again in a minute");
  return false;
}

bool operator_is_idle(Turn& turn) {
  const std::set<std::string>& leaving = turn.scope().leaving;
  const auto untouched = std::ranges::count_if(turn.reconciliation().snapshot().pods, [&](const api::Pod& pod) {
    return leaving.contains(pod.meta.uid) && !pod.meta.deleting;
  });
  return turn.journal().approval.left_to_operator && turn.since(turn.state.entered) >= time_for_operator &&
         std::cmp_equal(untouched, leaving.size());
}

}  // namespace sparkops::rollout
