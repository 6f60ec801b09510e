#include "sparkops/base/heartbeat.hpp"

namespace sparkops {

Heartbeat::Heartbeat(Console console, std::function<bool()> is_waiting, Duration longest_silence) {
  task_ =
      system_runtime().start([this, console = std::move(console), is_waiting = std::move(is_waiting), longest_silence] {
        for (Stopwatch stalled; !system_runtime().wait(longest_silence / 30, [this] { return ending_.load(); });) {
          if (!is_waiting()) stalled = {};
          console.break_silence(longest_silence,
                                stalled.exceeded(longest_silence) ? "waiting for the cluster to answer" : "");
        }
      });
}

Heartbeat::~Heartbeat() {
  ending_ = true;
  system_runtime().wake();
}

}  // namespace sparkops
