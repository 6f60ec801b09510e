#include "rollout/settle/settle.hpp"

#include <numeric>

#include "rollout/run/pods.hpp"
#include "sparkops/base/format.hpp"

namespace sparkops::rollout {
namespace {

struct WatchedPod {
  std::string name;
  std::string set;
  int restarts = 0;
};

int restarts_of(const api::Pod& pod) {
  return std::accumulate(pod.containers.begin(), pod.containers.end(), 0,
                         [](int sum, const api::ContainerStatus& container) { return sum + container.restarts; });
}

Error unsettled(const Run& run, const std::string& cause) {
  return run.error(Fault::Failed,
                   fmt::format("it did not stay up for {}: {}", format_duration(run.options.settle), cause),
                   "Look with `" + run.ref().command("status") + "`.");
}

/// Only a restart speaks against the spec. A pod may go, or stop being Ready, because of its node.
void require_well(const Run& run, const api::Pod* pod, const WatchedPod& watched) {
  const std::string name = "pod/" + watched.name;
  if (pod != nullptr && restarts_of(*pod) > watched.restarts) throw Broken(unsettled(run, name + " was restarted"));
  const judge::JudgedSet* set = run.current().set_named(watched.set);
  const bool was_scaled_away =
      set == nullptr || (set->role != model::Role::Server && set->ready_count() >= set->wanted_count());
  if (was_scaled_away) return;
  if (pod == nullptr || pod->meta.deleting) throw unsettled(run, name + " is gone");
  if (!pod->ready)
    throw unsettled(run, name + " is " + (pod->finished() ? judge::pod_condition(*pod) : "no longer Ready"));
}

}  // namespace

bool has_pods_to_settle(const Run& run) {
  return run.revision && run.options.settle > Duration::zero() && !run.has_deleted_resource &&
         run.current().assessment.should_serve();
}

void settle(Run& run) {
  constexpr std::chrono::seconds between_calls(3);
  constexpr std::chrono::seconds longest_silence(30);
  if (!has_pods_to_settle(run)) return;
  const Time end = run.now() + run.options.settle;
  std::map<std::string, WatchedPod> pods;  // By uid.
  Cached<bool> does_answer;
  std::optional<Time> silent_since;
  run.wait_until([&]() -> Pending {
    for (const auto& [uid, watched] : pods) require_well(run, run.snapshot().find_pod(uid), watched);
    for (const judge::JudgedSet& set : run.current().sets) {
      for (const judge::JudgedPod& judged : set.pods) {
        const api::Pod& pod = *judged.pod;
        if (judged.counts() && pod.ready) pods.insert({pod.meta.uid, {pod.meta.name, set.name, restarts_of(pod)}});
      }
    }
    const api::Pod* server = run.current().server();
    if (server == nullptr) throw unsettled(run, "it has no " + run.current().servers().name);
    run.restart_timeout();
    // The time ends with a list and an answer from after it, since a watch that delivers nothing is no evidence.
    const bool is_over = run.cache.view().listed >= end;
    if (!is_over && run.now() >= end) {
      run.cache.relist();
      does_answer = {};
      return look_again();
    }
    if (does_answer.get(run.runtime(), between_calls, [&] { return answers(run, *server); })) {
      silent_since.reset();
      if (is_over) return done;
    } else if (run.since(silent_since ? *silent_since : silent_since.emplace(run.now())) >= longest_silence) {
      throw unsettled(run, server->ref().brief() + " does not answer on its port");
    }
    return Wait{"it to stay up for " + format_duration(run.options.settle)};
  });
}

}  // namespace sparkops::rollout
