#include "rollout/reconcile/takeover.hpp"

#include <algorithm>

#include "sparkops/base/format.hpp"
#include "sparkops/base/version.hpp"
#include "sparkops/cluster/observe.hpp"

namespace sparkops::rollout {

/// Whether the set lacks pods that could have been created by now.
bool Takeover::is_short(const judge::JudgedSet& set) const {
  const bool is_making_room = std::ranges::any_of(set.pods, [&](const judge::JudgedPod& judged) {
    return judged.pod->meta.deleting || run_.scope.is_leaving(*judged.pod);
  });
  const api::Pod* server = run_.current().server();
  const bool could_be_created =
      set.role == model::Role::Server ||
      (server != nullptr && (set.role == model::Role::Worker || monitor_.has_answered(*server)));
  return run_.scope.covers(set) && run_.scope.staying_count(set) < set.wanted_count() && !is_making_room &&
         could_be_created;
}

// Operators and Spark only log a pod that is turned down, so we ask the API server ourselves.
void Takeover::fail_if_denied(const judge::JudgedSet& set, Shortage& shortage) {
  constexpr std::chrono::seconds between_checks(4);
  constexpr Duration time_for_quota(12'500);  // To notice that the old pod is gone.
  if (run_.since(shortage.since) < between_checks) return;
  const std::optional<Error>& denial =
      shortage.denial.get(run_.runtime(), between_checks, [&] { return dry_run(run_, set.wanted->pod).unread; });
  if (!denial || denial->fault() == Fault::Forbidden) return;
  if (denial->fault() == Fault::OverQuota && run_.since(shortage.since) < time_for_quota) return;
  fail(denial->fault() == Fault::Rejected,
       run_.error(Fault::Failed, fmt::format("no {} pod can be created: {}", set.name, denial->cause())));
}

void Takeover::check_missing_pods() {
  const judge::Reconciliation& current = run_.current();
  if (!current.assessment.should_serve()) return;
  const Duration patience = time_for_operator + current.assessment.operator_delay;
  for (const judge::JudgedSet& set : current.sets) {
    // An outage that has held us up may have held the operator up too.
    if (!is_short(set) || (shortages_.contains(set.name) && shortages_[set.name].since < run_.last_outage()))
      shortages_.erase(set.name);
    if (!is_short(set)) continue;
    Shortage& shortage = shortages_.try_emplace(set.name, Shortage{run_.now()}).first->second;
    fail_if_denied(set, shortage);

    const bool is_depleted =
        run_.scope.evictions > 0 || std::ranges::any_of(set.live->members, &model::Member::is_superseded);
    const bool is_owed = set.role == model::Role::Server || (set.role == model::Role::Worker && is_depleted);
    if (run_.snapshot().mode == model::OperatorMode::Absent || !is_owed || run_.since(shortage.since) < patience)
      continue;
    // A watch that delivers nothing is no evidence that there is no pod.
    return run_.cache.view().listed < shortage.since + patience ? run_.cache.relist() : take_over(set, patience);
  }
}

void Takeover::take_over(const judge::JudgedSet& set, Duration patience) {
  const judge::Reconciliation& current = run_.current();
  const std::string silence =
      fmt::format("{} has made no {} pod in {}", run_.operator_name(), set.name, format_duration(patience));
  if (run_.options.mode)
    throw run_.error(Fault::Failed, silence + ", and --operator=present keeps us from making it",
                     "Check the operator, or run again with --operator=absent.");
  const auto not_allowed =
      run_.snapshot().may_make_pods() ? std::nullopt : std::optional(judge::refusal_to_make_pods(run_.ref()));
  for (const auto& refusal : {not_allowed, current.desired.cannot_build, current.assessment.cannot_replace_any,
                              current.assessment.cannot_replace_server}) {
    if (refusal) throw run_.error(Fault::Failed, silence + ", and we stop: " + refusal->cause, refusal->hint);
  }
  run_.reporter.warning(silence + ", so we create it ourselves");
  taken_over_ = run_.now();
  has_created_pod_ = has_given_back_ = false;
  // There cannot be two pods of one name, but there can be two with generated names.
  risks_second_server_ = set.role == model::Role::Server && json::text(set.wanted->pod, "metadata.name").empty();
  run_.cache.set_mode(model::OperatorMode::Absent);
  run_.cache.reread_related_objects();
}

Pending Takeover::give_back() {
  // Until we have created a pod, all the evidence is of the operator.
  if (!taken_over_ || has_given_back_ || !has_created_pod_ ||
      cluster::operator_evidence(run_.snapshot()) != model::OperatorMode::Present)
    return done;
  has_given_back_ = true;
  run_.reporter.note(run_.operator_name() + " is at work again");
  run_.cache.set_mode(model::OperatorMode::Present);
  run_.cache.reread_related_objects();
  return look_again();
}

Pending Takeover::await_late_server() {
  constexpr Duration longest_request = std::chrono::seconds(65);
  const api::Pod* server = run_.current().server();
  const bool is_ours = server != nullptr && server->creator() != nullptr && server->creator()->manager == product_name;
  if (!risks_second_server_ || !is_ours || run_.since(*taken_over_) >= longest_request - time_for_operator) return done;
  if (!run_.waits_for_pods) {
    run_.reporter.warning(
        "if the operator was only slow, there will be two servers; run the command again in a minute");
    return done;
  }
  run_.restart_timeout();
  return Wait{"a late pod of the operator's, which would take the place of ours"};
}

}  // namespace sparkops::rollout
