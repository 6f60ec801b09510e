#pragma once

#include <optional>
#include <string>

#include "sparkops/api/pod.hpp"

namespace sparkops::judge {

/// Why a pod has not started.
struct Trouble {
  enum class Kind { Pull, Scheduling, Crash };
  Kind kind = Kind::Crash;
  std::string cause;
  std::string hint;
  std::string crashed_container;  // The container whose log explains the trouble, if any.
  /// How long the trouble may last before it is a failure. Empty for no limit, where Kubernetes resolves it by itself.
  std::optional<Duration> patience = Duration();

  [[nodiscard]] bool outlasts_hope(Duration lasted) const { return patience && lasted >= *patience; }
};

struct Event {
  std::string reason;
  std::string message;
  bool is_warning = false;
  std::string kind;  // The kind of the involved object.
  Time last_seen;
};

enum class PullFailure {
  Lasting,      // No such tag or repository, or no access to it.
  UnknownHost,  // A typing mistake, or DNS in trouble.
  Passing,      // The registry is busy or out of reach, or the message does not say.
};

/// Reads the container runtime's message, which is all that tells these apart.
PullFailure classify_pull(std::string_view message);

/// A crash counts once the container has been restarted `tolerated_restarts` times. The pod's Events may tell that a
/// node is on its way, or why a pull failed.
std::optional<Trouble> trouble_of(const api::Pod& pod, int tolerated_restarts = 0,
                                  const std::vector<Event>& events = {});

/// The lines of a log that name an error, without the stack below them: the first, and the last few.
std::vector<std::string> error_lines(const std::string& log);
/// The end of a log, without stack frames, and with its last error even if that came earlier.
std::vector<std::string> last_words(const std::string& log, std::size_t count);
}  // namespace sparkops::judge
