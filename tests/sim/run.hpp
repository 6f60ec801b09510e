#pragma once

#include "sim/call.hpp"
#include "sim/world.hpp"
#include "sparkops/expose/expose.hpp"
#include "sparkops/rollout/rollout.hpp"

namespace sparkops::sim {

/// What can strike a run at one of its requests.
enum class InjectedFault {
  ServerError,   // The request gets a 500.
  Unauthorized,  // The request gets a 401.
  Hang,          // The request never arrives. A watch opens, and says nothing.
  LostReply,     // The request takes effect, and the connection breaks.
  StaleRead,     // A read is answered as of five seconds ago. A watch lags by that much.
  Kill,          // The process dies once the request has taken effect.
  Pause,         // The process stands still for longer than the Lease, while a second run starts.
  SecondRun,     // Another process starts.
  Outage,        // The API server is away for 15 s.
  Interrupt,     // Ctrl-C.
};
inline constexpr std::array<std::string_view, 10> fault_names{"500",  "401",   "hang",       "lost reply", "stale read",
                                                              "kill", "pause", "second run", "outage",     "Ctrl-C"};

inline constexpr Duration staleness = 5s;

inline std::string_view name_of(InjectedFault fault) {
  return fault_names.at(static_cast<std::size_t>(fault));
}

/// Whether a run must get past the fault by itself. After the others, it is the next run that must finish.
inline bool is_transient(InjectedFault fault) {
  using enum InjectedFault;
  return fault != Kill && fault != Interrupt && fault != Pause && fault != StaleRead;
}

struct Command {
  rollout::Options options;
  std::optional<expose::Options> route;  // Makes the command `expose`.
  bool unexposes = false;                // With `route`, makes the command `unexpose`.
  config::Settings settings{.timeout = 3min, .drain_timeout = 100s};
  /// Called for each request, to choose the fault that strikes it.
  std::function<std::optional<InjectedFault>(int number, const Call& call)> faults;
};

class Auditor;

/// One process of the plugin, with the product's own client and rollout. It starts at once.
class Run final : public Runtime {
 public:
  static constexpr Duration pause_length = 25s;

  struct Line {
    Time time;
    std::string text;
  };
  struct Hooks {
    Auditor& auditor;
    std::function<void()> start_second_run;
    std::function<void(const std::string&)> trace;  // May be empty.
  };

  Run(World& world, int number, Command command, Hooks hooks);

  const int number;
  const Command command;
  const Time began;
  std::optional<Time> ended;  // When it ended or was killed.
  std::optional<rollout::Result> result;
  std::optional<Error> error;
  std::vector<Line> lines;
  std::vector<InjectedFault> struck;  // The faults that came after its first read of the resource.
  Contents cluster_at_end;            // Empty for a run that was killed.
  int pauses = 0;

  [[nodiscard]] bool was_killed() const { return is_killed_; }
  /// Its progress lines, then its error and hint.
  [[nodiscard]] std::string output() const;
  void kill();

  [[nodiscard]] Time now() const override;
  [[nodiscard]] bool stop_requested() const override;
  bool wait(Duration limit, const std::function<bool()>& done) override;
  void wake() override { world_.timeline.wake(); }
  std::unique_ptr<Task> start(std::function<void()> work) override;
  void run_together(const std::vector<std::function<void()>>& tasks) override;

 private:
  class Connection;
  class Screen;

  void main();

  World& world_;
  Hooks hooks_;
  Time paused_until_;
  bool is_killed_ = false;
  bool is_interrupted_ = false;
  bool has_looked_ = false;
  int requests_ = 0;
  std::unique_ptr<Task> thread_;
};

}  // namespace sparkops::sim
