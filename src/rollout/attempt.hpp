#pragma once

#include "rollout/stages.hpp"

namespace sparkops::rollout {

/// A failure that the run goes back from.
struct Rollback {
  Error cause;
  history::Revision target;
};

/// Takes one Run through its stages, and cleans up after it. Throws Error, with a hint that says how things stand.
std::variant<Result, Rollback> attempt(Run& run);

}  // namespace sparkops::rollout
