// `rollout status`, which watches a resource and writes nothing.
#include <algorithm>

#include "rollout/health/monitor.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/kube/optional_read.hpp"

namespace sparkops::rollout {
namespace {

void require_latest_revision(const cluster::Session& session, const judge::Resource& resource, int wanted) {
  if (wanted == 0) return;
  const history::History history = history::read_history(session.client, resource.snapshot.wanted);
  if (history.numbered(wanted).number != history.latest())
    throw Error(Fault::Failed, resource.ref().str(),
                fmt::format("revision {} was followed by revision {}", wanted, history.latest()));
}

Pending await_end_of_job(const Run& run, const model::Lifecycle& lifecycle) {
  if (lifecycle.progress == model::Progress::Failed && !run.current().may_restart())
    throw run.error(Fault::Failed, "the application failed: " + lifecycle.message);
  if (lifecycle.progress == model::Progress::Succeeded) return done;
  const judge::Standing standing = judge::standing_of(run.current());
  const bool is_in_trouble = standing.state == judge::State::Failed || standing.state == judge::State::Degraded;
  return Wait{"the job to end; it is " + lifecycle.state + (is_in_trouble ? " (" + standing.reason + ")" : "")};
}

Pending await_rollout(Run& run, Monitor& monitor, const std::string& holder) {
  const judge::Reconciliation& current = run.current();
  // A queue suspends a job until it has room, so a suspended job is still to end.
  if (current.assessment.type == model::WorkloadType::Job)
    return await_end_of_job(run, current.assessment.lifecycle.value());
  if (const auto stale = std::ranges::find_if(current.plan.steps, &model::Step::replaces);
      stale != current.plan.steps.end()) {
    if (!holder.empty() || current.operator_replaces()) return Wait{"the old pods to be replaced"};
    return Wait{fmt::format("a rollout, which nobody has started: {} is stale, because {}", stale->target.brief(),
                            stale->reasons.front())};
  }
  std::optional<std::string> awaited = monitor.awaited_admission();
  if (!awaited) awaited = monitor.awaited_pods();
  if (!holder.empty()) return Wait{awaited.value_or("the rollout of " + holder + " to end")};
  if (current.keeps_old_server()) return Wait{"a rollout, which nobody has started: the old server is still kept"};
  return awaited ? Pending(monitor.diagnose(*awaited)) : done;
}

}  // namespace

std::string lease_holder(kube::Client& client, const api::Ref& resource) {
  const auto lease = kube::if_allowed([&] { return client.get(bookkeeping::lease_of(resource)); }).value;
  return lease ? bookkeeping::live_holder(*lease, client.server_time()) : "";
}

judge::Standing follow(const cluster::Session& session, const judge::Resource& resource, const FollowOptions& options) {
  if (!resource.snapshot.stored) throw Error(Fault::NotFound, resource.ref().str(), "does not exist yet");
  require_latest_revision(session, resource, options.revision);
  bookkeeping::Lock never_taken(session, bookkeeping::lease_of(resource.ref()), {});
  Reporter reporter(session);
  Run run(session, never_taken, reporter, resource, {.mode = options.mode}, {.timeout = options.timeout});
  for (const api::Pod& pod : resource.snapshot.pods) {
    if (pod.finished()) run.approval.finished_pods.insert(pod.meta.uid);
  }
  run.cache.send_dry_runs();
  run.cache.watch({});

  Monitor monitor(run);
  std::string holder;
  Pending wait;
  const auto poll = [&] {
    holder = lease_holder(session.client, resource.ref());
    wait = await_rollout(run, monitor, holder);
    if (wait) wait->interval = std::chrono::seconds(1);
    return wait;
  };
  if (options.watch) {
    run.wait_until(poll);
  } else {
    run.cache.refresh();
    if (poll()) reporter.waiting_for(wait->what);
  }
  if (!wait) require_latest_revision(session, resource, options.revision);
  return judge::standing_of(run.current(), {.lease_holder = holder});
}

}  // namespace sparkops::rollout
