#pragma once

#include <atomic>

#include "sparkops/base/console.hpp"
#include "sparkops/base/runtime.hpp"

namespace sparkops {

/// Breaks any silence of a console whose last word was that we wait, or while `is_waiting` holds. So code that waits
/// has to say so only once.
class Heartbeat {
 public:
  Heartbeat(Console console, std::function<bool()> is_waiting, Duration longest_silence = std::chrono::seconds(30));
  Heartbeat(const Heartbeat&) = delete;
  Heartbeat& operator=(const Heartbeat&) = delete;
  ~Heartbeat();

 private:
  std::atomic<bool> ending_ = false;
  std::unique_ptr<Task> task_;  // Last, so that it ends first.
};

}  // namespace sparkops
