#pragma once

#include <string>
#include <string_view>

#include "sparkops/engine/reconcile.hpp"

namespace sparkops::engine {

enum class State { Pending, Starting, Serving, Degraded, Stale, RollingOut, Failed, Suspended, Running, Succeeded };

inline constexpr std::array all_states{State::Pending, State::Starting,   State::Serving, State::Degraded,
                                       State::Stale,   State::RollingOut, State::Failed,  State::Suspended,
                                       State::Running, State::Succeeded};

struct Standing {
  State state = State::Pending;
  std::string reason;
};

/// What the snapshot cannot tell.
struct Signs {
  std::string lease_holder;
  std::optional<bool> server_answers;  // Empty when it was not asked, and Ready has to do.
};

/// Pure. The first rule that holds gives the state.
Standing standing_of(const Reconciliation& pass, const Signs& signs = {});
std::string_view name_of(State state);

/// As `kubectl get pods` would put it: "Running", "Terminating", "ImagePullBackOff".
std::string pod_condition(const api::Pod& pod);

}  // namespace sparkops::engine
