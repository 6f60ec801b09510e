#include "rollout/reconcile/reconciler.hpp"

#include <algorithm>

#include "rollout/plan/departures.hpp"
#include "sparkops/api/names.hpp"
#include "sparkops/base/crypto.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/expose/checks.hpp"

namespace sparkops::rollout {
namespace {

Json without_update_time(Json status) {
  json::erase(status, "lastUpdateTime");
  return status;
}

}  // namespace

Reconciler::Reconciler(Run& run, Monitor& monitor)
    : expectations(run),
      routes(run, monitor),
      successors(run, expectations),
      takeover(run, monitor),
      run_(run),
      monitor_(monitor),
      creator_(run) {}

Pending Reconciler::reconcile(bool is_server_next) {
  if (Pending wait = expectations.await()) return wait;
  if (Pending wait = takeover.give_back()) return wait;
  if (!owed_server_) run_.require_approved_spec("rollout");
  // The status comes first, because it is the only record of an outcome once the pod is deleted.
  if (Pending wait = run_.holds_lease() ? sync_status() : done) return wait;
  monitor_.fail_if_ended();
  if (!run_.holds_lease()) return done;
  if (Pending wait = routes.take_steps()) return wait;
  if (Pending wait = delete_finished_pods()) return wait;
  const api::Pod* server = run_.current().server();
  if (Pending wait = create_missing_pods(server != nullptr && !run_.scope.is_leaving(*server) && !is_server_next))
    return wait;
  return successors.verify_all();
}

void Reconciler::owe_server() {
  if (!owed_server_) owed_server_.emplace();
}

void Reconciler::release_server() {
  const api::Pod* server = run_.current().server();
  if (run_.snapshot().mode == model::OperatorMode::Present || (server != nullptr && !run_.scope.is_old(*server)))
    owed_server_.reset();
}

void Reconciler::write_status(const Json& status) {
  const api::Metadata& resource = run_.snapshot().wanted.meta;
  const Json patch =
      Json::array({{{"op", "replace"}, {"path", "/metadata/resourceVersion"}, {"value", resource.resource_version}},
                   {{"op", "add"}, {"path", "/status"}, {"value", status}}});
  try {
    const api::Object written =
        run_.client().patch(run_.ref(), kube::PatchFormat::Operations, patch, {.subresource = "status"});
    run_.has_written = true;
    status_wanted_ = without_update_time(status);
    status_stored_ = json::member(written.body, "status");
    if (written.meta.resource_version != resource.resource_version)
      expectations.expect(resource.uid, resource.resource_version);
  } catch (const Error& error) {
    if (error.fault() == Fault::Conflict) {
      expectations.expect(resource.uid, resource.resource_version);
      throw Error(Fault::Unavailable, run_.ref().str(), "someone else has just written to it");
    }
    // A kind with a lifecycle keeps its state there. For any other, the status is only information.
    const bool is_denied = error.fault() == Fault::Forbidden || error.fault() == Fault::NotFound;
    if (!is_denied || run_.current().assessment.lifecycle) throw;
    is_status_forbidden_ = true;
    run_.reporter.warning("the status is not written: " + text::cut(error.cause(), ':').first);
  }
}

Pending Reconciler::sync_status() {
  const model::Assessment& assessment = run_.current().assessment;
  if (assessment.status.is_null() || is_status_forbidden_) return done;
  // A CRD may drop a field of the status, and writing it again would not mend that.
  if (status_wanted_ == without_update_time(assessment.status) &&
      status_stored_ == json::member(run_.snapshot().wanted.body, "status"))
    return done;
  write_status(assessment.status);
  if (assessment.lifecycle)
    run_.report(assessment.lifecycle->state, "the application is " + assessment.lifecycle->state);
  return look_again();
}

/// These are the pods that hold no work. Any other goes in a wave.
Pending Reconciler::delete_finished_pods() {
  const std::vector<Departure> drained = departures(run_.current());
  Pending wait;
  for (const model::Step& step : run_.current().plan.steps) {
    if (step.part != model::Part::Pods || step.action() != model::Action::Delete || step.held_back ||
        run_.scope.leaving.contains(step.uid()) || std::ranges::count(drained, step.uid(), &Departure::uid) > 0)
      continue;
    expose::take_step(run_.session(), run_.owner(), step);
    run_.has_written = true;
    run_.scope.leaving.insert(step.uid());
    wait = look_again();
  }
  return wait;
}

void Reconciler::create(const judge::JudgedSet& set, Json pod) {
  constexpr std::size_t longest_prefix = 58;
  pod["metadata"]["annotations"][api::keys::stamp] = judge::Stamp::of(*set.wanted).encode();
  if (json::text(pod, "metadata.name").empty()) {
    pod["metadata"]["name"] = json::text(pod, "metadata.generateName").substr(0, longest_prefix) +
                              crypto::sha256_hex(fmt::format("{} {}", run_.id, pods_created_)).substr(0, 5);
  }
  try {
    expectations.expect(creator_.create(pod).meta.uid, "");
  } catch (const Error& error) {
    const bool is_rejected = error.fault() == Fault::Rejected || error.fault() == Fault::OverQuota;
    const Json status = is_rejected ? run_.current().workload->status_for_rejection(error.cause()) : Json();
    if (!status.is_null()) write_status(status);
    throw;
  }
  ++pods_created_;
  takeover.note_pod_created();
  run_.report("Created", "created " + api::ref_of(api::types::pod, pod).brief());
}

/// This is the operator's job, where there is one.
Pending Reconciler::create_missing_pods(bool does_server_stay) {
  constexpr std::size_t most_in_a_poll = 100;
  const judge::Reconciliation& current = run_.current();
  if (run_.snapshot().mode == model::OperatorMode::Present) return done;
  for (const judge::JudgedSet& set : current.sets) {
    const bool is_server = set.role == model::Role::Server;
    // There are never two servers, not even while one terminates.
    const bool is_old_pod_in_the_way = std::ranges::any_of(
        set.pods, [&](const judge::JudgedPod& judged) { return is_server || run_.scope.is_leaving(*judged.pod); });
    if (set.live->missing.count == 0 || is_old_pod_in_the_way || (!is_server && !does_server_stay)) continue;
    for (const auto& refusal :
         {current.desired.cannot_build, current.assessment.cannot_replace_any, current.assessment.clash}) {
      if (refusal) model::throw_first(run_.ref(), {*refusal});
    }
    if (is_server) model::throw_first(run_.ref(), current.routes.login_lapses);
    for (Json& pod : set.live->missing.build(most_in_a_poll)) create(set, std::move(pod));
    return look_again();
  }
  return done;
}

}  // namespace sparkops::rollout
