#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "sparkops/base/time.hpp"

namespace sparkops {

/// Work in the background. Destroying it waits for its end.
class Task {
 public:
  virtual ~Task() = default;
};

/// The clock, the threads and the request to stop. Code that waits is handed one, so that a test can own time.
class Runtime {
 public:
  virtual ~Runtime() = default;

  /// Wall-clock time. It goes on while the process is paused or the machine sleeps, as a Lease's expiry does.
  [[nodiscard]] virtual Time now() const = 0;
  /// False inside an interrupt::Shield.
  [[nodiscard]] virtual bool stop_requested() const = 0;
  /// Returns true as soon as `done` holds, and false after `limit`. Whoever makes it hold calls `wake`.
  virtual bool wait(Duration limit, const std::function<bool()>& done) = 0;
  virtual void wake() = 0;
  /// Runs `work` in the background. Ctrl-C does not stop it, so its owner has to. It must not throw.
  virtual std::unique_ptr<Task> start(std::function<void()> work) = 0;
  /// For tasks that mostly wait for the network. Throws the error of the first that failed.
  virtual void run_together(const std::vector<std::function<void()>>& tasks) = 0;

  /// Throws Fault::Interrupted when a stop is requested.
  void sleep(Duration duration);
  [[nodiscard]] Duration since(Time start) const { return std::chrono::duration_cast<Duration>(now() - start); }
};

Runtime& system_runtime();

}  // namespace sparkops
