#pragma once

#include "rollout/machine/turn.hpp"

/// Says what a resource still waits for, and fails as soon as it is clear that it never will get there.
namespace sparkops::rollout {

/// How long the pod of a trial or a proof may look for a node. Neither waits for a new one.
inline constexpr Duration time_to_schedule = std::chrono::seconds(8);

/// Nothing once the old pods are gone, the server answers, and the wanted pods are ready.
std::optional<std::string> awaited_pods(Turn& turn);

struct Diagnosis {
  judge::Trouble trouble;
  Duration lasted{};
  bool is_hopeless = false;  // Its cause then ends in a crashed container's last words.
};

/// Nothing for a pod that is in no trouble.
std::optional<Diagnosis> diagnose(Turn& turn, const api::Pod& pod, int tolerated_restarts);

/// Throws for a new pod that cannot be pulled, scheduled or started, and for a controller that will not get there.
/// Returns what holds one up that still may, to follow what is awaited.
std::string fail_on_trouble(Turn& turn);
/// Throws for a pod that is missing because the API server turns it down. It sends dry runs.
void fail_on_shortage(Turn& turn);
/// Throws for an application that has failed since the approval.
void fail_if_ended(Turn& turn);

}  // namespace sparkops::rollout
