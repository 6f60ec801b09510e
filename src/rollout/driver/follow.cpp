#include <algorithm>

#include "rollout/driver/inquirer.hpp"
#include "rollout/driver/narrator.hpp"
#include "rollout/driver/observer.hpp"
#include "rollout/machine/monitor.hpp"
#include "rollout/machine/upkeep.hpp"
#include "sparkops/base/format.hpp"

namespace sparkops::rollout {
namespace {

void check_revision(const cluster::Session& session, const judge::Resource& resource, int wanted) {
  if (wanted == 0) return;
  const History history = read_history(session.client, resource.snapshot.wanted);
  if (history.numbered(wanted).number != history.latest())
    throw Error(Fault::Failed, resource.ref().str(),
                fmt::format("revision {} was followed by revision {}", wanted, history.latest()));
}

/// Nothing when there is nothing left to watch.
std::optional<std::string> awaited_by_onlooker(Turn& turn, const std::string& holder) {
  const judge::Reconciliation& reconciliation = turn.reconciliation();
  // A queue suspends a job until it has room, so that one is still to end.
  if (const auto& lifecycle = reconciliation.assessment.lifecycle;
      lifecycle && (reconciliation.assessment.is_started_job() || reconciliation.controller() != nullptr)) {
    if (lifecycle->progress == model::Progress::Failed && !reconciliation.may_restart())
      throw Error(Fault::Failed, reconciliation.plan.resource.str(), "the application failed: " + lifecycle->message);
    if (lifecycle->progress == model::Progress::Succeeded) return std::nullopt;
    const judge::Standing standing = judge::standing_of(reconciliation);
    const bool is_in_trouble = standing.state == judge::State::Failed || standing.state == judge::State::Degraded;
    return "the job to end; it is " + lifecycle->state + (is_in_trouble ? " (" + standing.reason + ")" : "");
  }
  if (const auto stale = std::ranges::find_if(reconciliation.plan.steps, &model::Step::replaces);
      stale != reconciliation.plan.steps.end()) {
    if (!holder.empty() || reconciliation.operator_replaces()) return "the old pods to be replaced";
    return fmt::format("a rollout, which nobody has started: {} is stale, because {}", stale->target.brief(),
                       stale->reasons.front());
  }
  const std::optional<std::string> awaited = awaited_pods(turn);
  if (holder.empty()) return awaited ? *awaited + fail_on_trouble(turn) : awaited;
  return awaited.value_or("the rollout of " + holder + " to end");
}

}  // namespace

std::string lease_holder(kube::Client& client, const api::Ref& resource) {
  const api::Ref ref{api::types::lease, resource.ns, bookkeeping::bookkeeping_name(resource)};
  const auto lease = kube::if_allowed([&] { return client.get(ref); }).value;
  return lease ? bookkeeping::live_holder(*lease, client.server_time()) : "";
}

judge::Standing follow(const cluster::Session& session, const judge::Resource& resource, const FollowOptions& options) {
  if (!resource.snapshot.stored) throw Error(Fault::NotFound, resource.ref().str(), "does not exist yet");
  check_revision(session, resource, options.revision);
  Runtime& runtime = session.runtime();
  State state = initial_state({.mode = options.mode}, {.timeout = options.timeout}, "", runtime.now());
  state.lens.sight = Lens::Sight::Watched;
  state.lens.sends_dry_runs = true;
  for (const api::Pod& pod : resource.snapshot.pods) {
    if (pod.finished()) state.journal.approval.long_finished.insert(pod.meta.uid);
  }
  Observer observer(session, resource);
  Narrator narrator(session);
  for (Observation seen;;) {
    observer.update(state.lens, state.options);
    seen.view = observer.view();
    const std::string holder = lease_holder(session.client, resource.ref());
    Turn turn(std::move(state), seen, runtime.now());
    looks_around_new_server(turn);
    const std::optional<std::string> awaited = awaited_by_onlooker(turn, holder);
    const bool is_first_look = turn.is_busy() && seen.answers.empty();
    if (awaited && !is_first_look) turn.wait_for(*awaited);
    if (turn.is_overdue()) throw turn.timeout("");
    const bool is_over = !awaited || (!options.watch && !turn.is_busy());

    Decision decision = std::move(turn).decision();
    state = std::move(decision.state);
    for (const Action& action : decision.actions) {
      if (const auto* line = std::get_if<act::Say>(&action)) narrator.say(*line);
      if (const auto* ask = std::get_if<act::Ask>(&action))
        Inquirer(session, state.options, *seen.view, nullptr).answer(ask->question, seen.answers);
    }
    if (!awaited) check_revision(session, resource, options.revision);
    if (is_over) return judge::standing_of(seen.view->reconciliation, {.lease_holder = holder});
    if (decision.pause > Duration::zero())
      runtime.wait(std::chrono::seconds(1), [&] { return observer.has_news() || runtime.stop_requested(); });
    runtime.sleep({});
  }
}

}  // namespace sparkops::rollout
