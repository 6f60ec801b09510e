#include <algorithm>
#include <numeric>

#include "rollout/machine/phases.hpp"

namespace sparkops::rollout {
namespace {

int restarts_of(const api::Pod& pod) {
  return std::accumulate(pod.containers.begin(), pod.containers.end(), 0,
                         [](int sum, const api::ContainerStatus& container) { return sum + container.restarts; });
}

/// Empty for a pod that is well, or that was only scaled away.
std::string mishap_of(const Turn& turn, const api::Pod* pod, const phase::Settle::Watched& watched) {
  const judge::JudgedSet* set = turn.reconciliation().set_named(watched.set);
  const bool is_missed =
      set != nullptr && (set->role == model::Role::Server || set->ready_count() < set->wanted_count());
  if (pod == nullptr || pod->meta.deleting) return is_missed ? "is gone" : "";
  return pod->ready || !is_missed ? "" : "is " + (pod->finished() ? judge::pod_condition(*pod) : "no longer Ready");
}

[[noreturn]] void fail_to_settle(Turn& turn, const std::string& cause, bool is_broken = false) {
  fail(turn, is_broken,
       {Fault::Failed, turn.resource().ref().str(),
        fmt::format("it did not stay up for {}: {}", format_duration(turn.options().settle), cause),
        "Look with `" + turn.resource().ref().command("status") + "`."});
}

}  // namespace

void take_turn(Turn& turn, phase::Settle& settle) {
  constexpr std::chrono::seconds between_calls(3);
  constexpr std::chrono::seconds longest_silence(30);
  for (const auto& [uid, watched] : settle.pods) {
    const api::Pod* pod = turn.reconciliation().snapshot().find_pod(uid);
    if (pod != nullptr && restarts_of(*pod) > watched.restarts)
      fail_to_settle(turn, fmt::format("pod/{} was restarted", watched.name), /*is_broken=*/true);
    // A pod may go, or fall silent, for its node's reasons.
    if (const std::string mishap = mishap_of(turn, pod, watched); !mishap.empty())
      fail_to_settle(turn, fmt::format("pod/{} {}", watched.name, mishap));
  }
  for (const judge::JudgedSet& set : turn.reconciliation().sets) {
    for (const judge::JudgedPod& judged : set.pods) {
      const api::Pod& pod = *judged.pod;
      if (judged.counts() && pod.ready) settle.pods.insert({pod.meta.uid, {pod.meta.name, set.name, restarts_of(pod)}});
    }
  }
  const api::Pod* server = turn.reconciliation().server();
  if (server == nullptr) fail_to_settle(turn, "it has no " + turn.reconciliation().servers().name);
  turn.restart_clock();
  turn.wait_for(fmt::format("it to stay up for {}", format_duration(turn.options().settle)));

  // What ends the time is an answer and a list from after it: a watch that says nothing is no evidence.
  const Time end = turn.state.entered + turn.options().settle;
  const bool* serves = turn.learn(ask::Serves{*server}, between_calls, turn.now < end ? turn.state.entered : end);
  if (serves == nullptr) return;
  settle.silent = *serves ? std::nullopt : std::optional(settle.silent.value_or(turn.now));
  if (settle.silent && turn.since(*settle.silent) >= longest_silence)
    fail_to_settle(turn, server->ref().brief() + " does not answer on its port");
  if (turn.now < end || !*serves) return;
  turn.seen.view->looked < end ? turn.look_again(Lens::Sight::Watched) : settle_or_conclude(turn);
}

}  // namespace sparkops::rollout
