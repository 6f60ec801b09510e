#include "rollout/handover/stand_in.hpp"

#include <algorithm>

#include "rollout/handover/services.hpp"
#include "rollout/trial/trial_pod.hpp"
#include "rollout/trial/trial_runner.hpp"
#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"

namespace sparkops::rollout {
namespace {

Trial trial_of_stand_in(const Run& run) {
  const model::PodTemplate& wanted = *run.current().servers().wanted;
  Trial trial{.kind = Trial::Kind::Server,
              .set = wanted.set,
              .image = wanted.image(),
              .pod = stand_in_manifest(run.current()),
              .starts_executor = true,
              .stands_in = true};
  trial.pod["metadata"]["annotations"][api::keys::made_from] = run.cache.view().fingerprint;
  trial.pod["spec"]["restartPolicy"] = "Never";  // A crash fails the trial. Later, the Job makes a new pod.
  // It keeps its probes as they are, and has as long to pass them as any trial.
  Trial hurried = trial;
  keep_probes(hurried);
  trial.time_for_probes = std::max<Duration>(hurried.time_for_probes, std::chrono::seconds(15));
  return trial;
}

bool has_wanted_spec(const Run& run, const api::Pod& server) {
  return server.meta.annotation(api::keys::made_from) == run.cache.view().fingerprint;
}

bool is_unused(const api::Pod& server) {
  return server.meta.annotation(api::keys::serves) == model::StandIn::unused;
}

}  // namespace

std::string StandIn::selector() const {
  return fmt::format("{},{}={}", api::keys::stand_in, run_.cache.resource().kind->info().name_label, run_.ref().name);
}

model::StandIn StandIn::read() const {
  return {run_.client().list_pods(run_.ref().ns, selector())};
}

bool StandIn::is_current(const api::Pod& server) const {
  return has_wanted_spec(run_, server) && (is_own_ || !run_.options.plan.restart);
}

std::string StandIn::start() {
  bool is_taken_over = false;
  PodWatch watch(run_, selector());
  run_.wait_until([&]() -> Pending {
    const model::StandIn live{watch.pods()};
    const api::Pod* server = live.server();
    is_taken_over =
        server != nullptr && server->ready &&
        (live.is_appointed(*run_.snapshot().related) || (!is_unused(*server) && is_selected(*server, run_.snapshot())));
    if (!is_taken_over) return live.pods.empty() ? done : remove(live);
    // An earlier run's stand-in can keep its clients, whatever its spec. It is only no trial of another.
    run_.is_spec_tried = has_wanted_spec(run_, *server);
    return done;
  });
  if (is_taken_over) return {};

  is_own_ = may_be_unused_ = true;
  are_jobs_deleted_ = false;
  Trial trial = trial_of_stand_in(run_);
  const Ruling ruling = TrialRunner(run_, selector()).run_server(trial).ruling;
  const bool has_passed = ruling.kind == Ruling::Kind::Passed;
  // With no query, only its executors' start has shown that they work.
  run_.is_spec_tried = has_passed && (!ruling.lacks_proof || run_.current().executors()->wanted_count() > 0);
  if (!has_passed) run_.wait_until([&] { return remove_unused(); });
  return ruling.kind == Ruling::Kind::NotTried ? ruling.cause : "";
}

Pending StandIn::remove(const model::StandIn& live) {
  if (const api::Pod* server = live.server(); server != nullptr && !removed_.contains(server->meta.uid))
    return remove_server(*server);
  for (const api::Pod& pod : live.pods) farewell_.note_gone(pod.meta.uid);
  // The Job of a stand-in that has died would bring it back, and may just have done so.
  if (!are_jobs_deleted_) {
    const model::StandIn fresh = read();
    if (fresh.server() != nullptr && !removed_.contains(fresh.server()->meta.uid))
      return Wait{"the stand-in that has come back"};
    delete_jobs(run_, selector());
    for (const api::Pod& pod : fresh.pods) {
      if (pod.finished()) run_.client().remove(pod.ref(), {.uid = pod.meta.uid});
    }
    are_jobs_deleted_ = true;
  }
  return live.pods.empty() ? done : Pending(Wait{"the stand-in's pods to go"});
}

Pending StandIn::remove_server(const api::Pod& server) {
  const WorkQuery query{.other_pod = &server, .waives_unfetched_results = is_behind_route(run_.current())};
  if (!is_unused(server)) {
    if (Pending wait = work_.await_idle(query)) return wait;
    if (Pending wait = farewell_.save_logs(server)) return wait;
  }
  const bool is_idle = is_unused(server) || farewell_.is_idle(query);
  // The Job goes first, or it would make another pod. Version 1 made the pod itself.
  for (const api::Owner& owner : server.meta.owners) {
    if (owner.kind == api::types::job.kind)
      run_.single_attempt_client().remove({api::types::job, server.meta.ns, owner.name}, {.uid = owner.uid});
  }
  run_.single_attempt_client().remove(
      server.ref(),
      {server.meta.uid,
       is_idle ? farewell_.idle_grace(server, run_.current().servers().wanted->short_grace) : std::nullopt});
  removed_.insert(server.meta.uid);
  may_be_unused_ = false;
  farewell_.note_gone(server.meta.uid);
  run_.report("StandInRemoved", "deleted " + server.ref().brief());
  if (is_idle) farewell_.stop_cleanly(server);
  return Wait{"the stand-in's pods to go"};
}

Pending StandIn::remove_unused() {
  // The answer to the write that appointed it may have been lost.
  const model::StandIn live = read();
  if (live.is_appointed(*run_.snapshot().related)) return done;
  delete_jobs(run_, selector());
  for (const api::Pod& pod : live.pods) {
    if (!model::StandIn::is_server(pod) || removed_.contains(pod.meta.uid)) continue;
    run_.client().remove(pod.ref(), {pod.meta.uid, farewell_.idle_grace(pod, std::chrono::seconds(1))});
    removed_.insert(pod.meta.uid);
    farewell_.stop_cleanly(pod);
  }
  if (!live.pods.empty()) return Wait{"the stand-in's pods to go", std::chrono::seconds(1), true};
  may_be_unused_ = false;
  return done;
}

}  // namespace sparkops::rollout
