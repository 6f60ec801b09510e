#include "sparkops/base/time.hpp"

#include <date/date.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <sstream>

#include "sparkops/base/format.hpp"

namespace sparkops {
namespace {

namespace chrono = std::chrono;
constexpr std::string_view decimal_digits = "0123456789";

/// Takes the leading characters that are among `characters`.
std::string_view take_run(std::string_view& text, std::string_view characters) {
  const std::string_view run = text.substr(0, text.find_first_not_of(characters));
  text.remove_prefix(run.size());
  return run;
}

double decimal(std::string_view whole, std::string_view fraction) {
  double value = 0;
  for (const char digit : whole) value = value * 10 + (digit - '0');
  double place = 0.1;
  for (const char digit : fraction) {
    value += place * (digit - '0');
    place /= 10;
  }
  return value;
}

}  // namespace

Time now() {
  return chrono::time_point_cast<chrono::microseconds>(chrono::system_clock::now());
}

std::optional<Time> parse_time(std::string_view text) {
  if (text.empty()) return std::nullopt;
  // The stream is kept, because a fleet has tens of thousands of times.
  thread_local std::istringstream stream;
  stream.clear();
  stream.str(std::string(text));
  // In parts, because nanoseconds since 1970 cannot hold the years 1 and 9999, which Go programs write.
  date::fields<chrono::nanoseconds> parts;
  chrono::minutes offset{};
  date::from_stream(stream, text.ends_with('Z') ? "%FT%H:%M:%40SZ" : "%FT%H:%M:%40S%Ez", parts,
                    static_cast<std::string*>(nullptr), &offset);
  if (stream.fail() || stream.peek() != EOF || !parts.ymd.ok()) return std::nullopt;
  return date::sys_days(parts.ymd) + chrono::floor<chrono::microseconds>(parts.tod.to_duration()) - offset;
}

std::string format_time(Time time) {
  return date::format("%FT%TZ", chrono::floor<chrono::seconds>(time));
}

std::string format_micro_time(Time time) {
  return date::format("%FT%TZ", time);
}

std::optional<Duration> parse_duration(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, double>, 7> milliseconds_in{
      {{"d", 86'400'000}, {"h", 3'600'000}, {"m", 60'000}, {"s", 1000}, {"ms", 1}, {"us", 1e-3}, {"ns", 1e-6}}};
  constexpr double longest = 100.0 * 365 * 24 * 3'600'000;
  if (text.empty()) return std::nullopt;
  if (text.find_first_not_of(decimal_digits) == std::string_view::npos) return parse_duration(std::string(text) + "s");

  double total = 0;
  while (!text.empty()) {
    const std::string_view whole = take_run(text, decimal_digits);
    if (text.starts_with('.')) text.remove_prefix(1);
    const std::string_view fraction = take_run(text, decimal_digits);
    const std::string_view name = take_run(text, "dhmsun");
    const auto unit = std::ranges::find_if(milliseconds_in, [&](const auto& known) { return known.first == name; });
    if (unit == milliseconds_in.end() || (whole.empty() && fraction.empty())) return std::nullopt;
    total += decimal(whole, fraction) * unit->second;
  }
  if (total > longest) return std::nullopt;
  // Zero means "no limit", so a short time must not round to it.
  return Duration(total > 0 ? std::max(1LL, std::llround(total)) : 0);
}

std::string format_duration(Duration duration) {
  if (duration > Duration::zero() && duration < chrono::seconds(1)) return fmt::format("{}ms", duration.count());
  const std::int64_t seconds = std::max<std::int64_t>(0, duration.count() / 1000);
  const auto two_units = [&](std::int64_t large, char large_name, std::int64_t small, char small_name) {
    const std::int64_t rest = seconds % large / small;
    return fmt::format("{}{}", seconds / large, large_name) + (rest > 0 ? fmt::format("{}{}", rest, small_name) : "");
  };
  if (seconds >= 86'400) return two_units(86'400, 'd', 3600, 'h');
  if (seconds >= 3600) return two_units(3600, 'h', 60, 'm');
  if (seconds >= 60) return two_units(60, 'm', 1, 's');
  return fmt::format("{}s", seconds);
}

}  // namespace sparkops
