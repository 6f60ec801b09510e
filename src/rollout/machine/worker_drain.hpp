#pragma once

#include "rollout/machine/turn.hpp"

/// Emptying a wave of workers while their server works on.
namespace sparkops::rollout {

enum class Clearance {
  Given,
  Awaited,
  Unknown,  // Only a server with no work at all will do.
};

/// Given when they hold nothing that would be lost. It only looks.
Clearance may_empty(Turn& turn, const Wave& wave);
/// Closes their intake, which cannot be undone. Given once their work has ended.
Clearance empty(Turn& turn, const Wave& wave);

}  // namespace sparkops::rollout
