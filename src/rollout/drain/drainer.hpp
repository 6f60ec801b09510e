#pragma once

#include "rollout/drain/work_check.hpp"
#include "rollout/plan/departures.hpp"

namespace sparkops::rollout {

/// What must hold before pods go. By default their servers must be idle, and a feature may wrap either function.
struct Drainer {
  using Poll = std::function<Pending(const Wave&)>;

  /// Before the spec is stored. It only looks, and is done when the wave could go.
  Poll check;
  /// Right before the eviction. It may do what cannot be undone.
  Poll drain;
};

Drainer whole_server_drainer(WorkCheck& work);

/// The Drain stage. It waits until the first pods could go, and then reads the resource again, since the trial and this
/// wait have taken minutes.
void drain(Run& run, const Drainer& drainer);

}  // namespace sparkops::rollout
