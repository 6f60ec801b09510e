#pragma once

#include <optional>
#include <string>

#include "sparkops/api/pod.hpp"
#include "sparkops/kube/client.hpp"

namespace sparkops::engine {

/// Why a pod is not going to start.
struct Trouble {
  enum class Kind { Pull, Scheduling, Crash };
  Kind kind = Kind::Crash;
  std::string cause;
  std::string hint;
  std::string crashed_container;  // Whose log explains it, if any.
  Duration patience{};            // How long it may last before it counts.
};

/// A crash counts once the container has been restarted `tolerated_restarts` times.
std::optional<Trouble> trouble_of(const api::Pod& pod, int tolerated_restarts = 0);

/// The cause, followed by the last lines of a crashed container's log.
std::string explain(kube::Client& client, const api::Pod& pod, const Trouble& trouble);

/// "Reason: message" for each of the pod's Events. Empty where they may not be read.
std::vector<std::string> recent_events(kube::Client& client, const api::Pod& pod);

/// Whether a cluster autoscaler has said that it is adding one for the pod.
bool is_promised_a_node(kube::Client& client, const api::Pod& pod);

}  // namespace sparkops::engine
