#include "rollout/handover/stand_in.hpp"

#include <algorithm>

#include "rollout/handover/services.hpp"
#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/drift/references.hpp"

namespace sparkops::rollout {
namespace {

std::vector<const api::Pod*> executors_of(const model::StandIn& live) {
  std::vector<const api::Pod*> executors;
  for (const api::Pod& pod : live.pods) {
    if (pod.meta.owned_by(live.server()->meta.uid)) executors.push_back(&pod);
  }
  return executors;
}

}  // namespace

std::string StandIn::selector() const {
  return fmt::format("{},{}={}", api::keys::stand_in, run_.cache.resource().kind->info().name_label, run_.ref().name);
}

StandIn::Start StandIn::start() {
  PodWatch watch(run_, selector());
  Start start;
  run_.wait_until([&] { return poll_start({watch.pods()}, start); });
  return start;
}

Pending StandIn::poll_start(const model::StandIn& live, Start& start) {
  using Verdict = model::Proof::Verdict;
  const api::Pod* server = live.server();
  if (server == nullptr) return create(live);
  const bool is_of_this_spec = server->meta.annotation(api::keys::made_from) == run_.cache.view().fingerprint;
  const bool is_in_use = server->ready && (live.is_appointed() || is_selected(*server, run_.snapshot()));
  // An earlier run's stand-in can keep its clients, whatever its spec. It is only no trial of this one.
  if (is_in_use && !is_of_this_spec) return done;
  const bool is_broken_leftover = !has_created_ && !server->ready && judge::trouble_of(*server);
  if (!is_of_this_spec || is_broken_leftover || removed_.contains(server->meta.uid)) {
    prover_.reset();
    has_created_ = has_answered_ = false;
    return remove(*server);
  }
  if (!prover_) prover_.emplace(run_);
  if (const std::optional<std::string> awaited = awaited_of(live)) return diagnose(live, *awaited, start);

  // A first query is slow, and no client should be the one who sends it.
  const std::string name = server->ref().brief();
  const model::Proof proof = is_in_use ? model::Proof{Verdict::Passed} : prover_->prove(*server, executors_of(live));
  if (proof.verdict == Verdict::Pending) return diagnose(live, proof.words + " on " + name, start);
  if (proof.verdict == Verdict::Failed) throw run_.error(Fault::Refused, "the stand-in failed: " + proof.words);
  if (proof.verdict == Verdict::Untried)
    run_.reporter.warning(fmt::format("not tried: a query on {}, because {}", name, proof.words));
  for (const api::Pod& pod : live.pods) run_.tried_digests.merge(drift::digests_of(pod));
  run_.reporter.success(name + " serves");
  start.has_tried_spec = proof.verdict == Verdict::Passed || run_.current().executors()->wanted_count() > 0;
  return done;
}

Wait StandIn::create(const model::StandIn& live) {
  if (prover_) throw run_.error(Fault::Refused, "the stand-in was deleted", "Run the command again.");
  if (!has_created_ && !live.pods.empty()) return {"the last stand-in's pods to go"};
  if (!has_created_) {
    Json pod = stand_in_manifest(run_.current());
    pod["metadata"]["annotations"][api::keys::made_from] = run_.cache.view().fingerprint;
    may_be_unused_ = true;  // First, since the answer to the write may be lost.
    const api::Object created = creator_.create(pod);
    has_created_ = true;
    run_.report("StandIn", "created " + created.ref().brief() + ", a stand-in of the new spec");
  }
  return {"the stand-in's pod"};
}

std::optional<std::string> StandIn::awaited_of(const model::StandIn& live) {
  const api::Pod& server = *live.server();
  if (!server.ready) return server.ref().brief() + " to be Ready";
  has_answered_ = has_answered_ || answers(run_, server);
  if (!has_answered_) return server.ref().brief() + " to answer on its port";
  const auto ready =
      std::ranges::count_if(executors_of(live), [](const api::Pod* pod) { return pod->ready && pod->active(); });
  const std::int64_t wanted = run_.current().executors()->wanted_count();
  if (ready >= wanted) return std::nullopt;
  return fmt::format("the stand-in's executors: {} of {} ready", ready, wanted);
}

Pending StandIn::diagnose(const model::StandIn& live, const std::string& awaited, Start& start) {
  constexpr std::chrono::seconds time_for_autoscaler(30);  // To say that a node is on its way.
  std::string held_up;
  for (const api::Pod& pod : live.pods) {
    const std::optional<PodTrouble> trouble = pod.ready || pod.meta.deleting ? std::nullopt : diagnoser_.diagnose(pod);
    if (!trouble) continue;
    const std::string cause = pod.ref().brief() + ": " + trouble->cause;
    if (trouble->kind == PodTrouble::Kind::Scheduling && trouble->patience && trouble->lasted >= time_for_autoscaler) {
      start.lack_of_room = "there is no room for " + cause;
      may_be_unused_ = true;
      return done;
    }
    if (trouble->is_hopeless) throw run_.error(Fault::Refused, "the stand-in failed: " + cause, trouble->hint);
    held_up = " (" + cause + ")";
  }
  return Wait{awaited + held_up};
}

Wait StandIn::remove(const api::Pod& server) {
  if (!removed_.contains(server.meta.uid)) {
    const bool has_served = server.meta.annotations.contains(api::keys::serves);
    const WorkQuery query{.other_pod = &server, .waives_unfetched_results = is_behind_route(run_.current())};
    if (Pending wait = has_served ? work_.await_idle(query) : done) return *wait;
    const bool is_idle = !has_served || !run_.options.force;
    run_.single_attempt_client().remove(
        server.ref(), {server.meta.uid, is_idle ? run_.current().servers().wanted->short_grace : std::nullopt});
    removed_.insert(server.meta.uid);
    may_be_unused_ = false;
    run_.report("StandInRemoved", "deleted " + server.ref().brief());
  }
  return {server.ref().brief() + " to go"};
}

Pending StandIn::remove_unused() {
  // A list may lag behind our own write, so the server is asked for by its name.
  const auto server = run_.client().get(api::ref_of(api::types::pod, stand_in_manifest(run_.current())));
  if (server && (!server->meta.owned_by(run_.owner().meta.uid) || server->meta.annotations.contains(api::keys::serves)))
    return done;
  if (server && !server->meta.deleting)
    run_.client().remove(server->ref(), {server->meta.uid, std::chrono::seconds(1)});
  if (server || !run_.client().list_pods(run_.ref().ns, selector()).empty())
    return Wait{"the stand-in's pods to go", std::chrono::seconds(1)};
  may_be_unused_ = false;
  return done;
}

}  // namespace sparkops::rollout
