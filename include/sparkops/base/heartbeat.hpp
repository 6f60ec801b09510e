#pragma once

#include <atomic>

#include "sparkops/base/console.hpp"
#include "sparkops/base/runtime.hpp"

namespace sparkops {

/// Keeps a long wait from looking like a hang. It prints again whenever the console has been silent, if the last line
/// told of a wait or `is_waiting` holds. So code that waits has to say so only once.
class Heartbeat {
 public:
  Heartbeat(Console console, std::function<bool()> is_waiting, Duration longest_silence = std::chrono::seconds(30));
  Heartbeat(const Heartbeat&) = delete;
  Heartbeat& operator=(const Heartbeat&) = delete;
  ~Heartbeat();

 private:
  std::atomic<bool> ending_ = false;
  std::unique_ptr<Task> task_;  // Declared last, so that the task stops before the members that it uses are destroyed.
};

}  // namespace sparkops
