#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace sparkops {

using Duration = std::chrono::milliseconds;
using Time = std::chrono::time_point<std::chrono::system_clock, std::chrono::microseconds>;

Time now();

/// RFC 3339, with any fraction and offset.
std::optional<Time> parse_time(std::string_view text);
/// "2026-01-02T03:04:05Z".
std::string format_time(Time time);
/// With the six decimals that Leases and Events require.
std::string format_micro_time(Time time);

/// As kubectl reads it: "1h30m", "1.5s", "250ms", or a bare number of seconds. "7d" is read too.
std::optional<Duration> parse_duration(std::string_view text);
/// At most two units: "45s", "5m10s", "3d4h".
std::string format_duration(Duration duration);

/// Measures on the monotonic clock.
class Stopwatch {
 public:
  [[nodiscard]] Duration elapsed() const {
    return std::chrono::duration_cast<Duration>(std::chrono::steady_clock::now() - start_);
  }
  /// A limit of zero is none.
  [[nodiscard]] bool exceeded(Duration limit) const { return limit > Duration::zero() && elapsed() >= limit; }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace sparkops
