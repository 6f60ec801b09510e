#pragma once

#include "rollout/run/run.hpp"

namespace sparkops::rollout {

/// Waits until the Services were seen to be right, both before and after the time that their traffic needs to follow.
class Switchover {
 public:
  Pending await(Run& run);

 private:
  Pending await_balancers(Run& run, Time followed);
  void reread(Run& run);

  std::optional<Time> switched_;
  Time reread_;
  bool has_answered_ = false;
};

}  // namespace sparkops::rollout
