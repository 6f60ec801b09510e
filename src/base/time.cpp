#include "sparkops/base/time.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"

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

/// Whether `text` has a digit wherever `shape` has a 0, and the same character elsewhere.
bool has_shape(std::string_view text, std::string_view shape) {
  return std::ranges::equal(text, shape, [](char got, char wanted) {
    return wanted == '0' ? decimal_digits.find(got) != std::string_view::npos : got == wanted;
  });
}

int number_at(std::string_view text, std::size_t at, std::size_t length = 2) {
  return static_cast<int>(text::to_integer(text.substr(at, length)).value_or(0));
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

std::string to_the_second(Time time) {
  const auto midnight = chrono::floor<chrono::days>(time);
  const chrono::year_month_day date(midnight);
  const chrono::hh_mm_ss clock(chrono::floor<chrono::seconds>(time - midnight));
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()), clock.hours().count(),
                     clock.minutes().count(), clock.seconds().count());
}

}  // namespace

Time now() {
  return chrono::time_point_cast<chrono::microseconds>(chrono::system_clock::now());
}

std::optional<Time> parse_time(std::string_view text) {
  constexpr std::string_view shape = "0000-00-00T00:00:00";
  if (!has_shape(text.substr(0, shape.size()), shape)) return std::nullopt;
  const chrono::year_month_day date = chrono::year(number_at(text, 0, 4)) / number_at(text, 5) / number_at(text, 8);
  if (!date.ok()) return std::nullopt;
  Time time = chrono::sys_days(date) + chrono::hours(number_at(text, 11)) + chrono::minutes(number_at(text, 14)) +
              chrono::seconds(number_at(text, 17));

  text.remove_prefix(shape.size());
  if (text.starts_with('.')) {
    text.remove_prefix(1);
    time += chrono::microseconds(number_at(std::string(take_run(text, decimal_digits)) + "000000", 0, 6));
  }
  if (text == "Z") return time;
  if (!has_shape(text, "+00:00") && !has_shape(text, "-00:00")) return std::nullopt;
  const auto offset = chrono::hours(number_at(text, 1)) + chrono::minutes(number_at(text, 4));
  return text.starts_with('+') ? time - offset : time + offset;
}

std::string format_time(Time time) {
  return to_the_second(time) + "Z";
}

std::string format_micro_time(Time time) {
  return fmt::format("{}.{:06}Z", to_the_second(time), (time - chrono::floor<chrono::seconds>(time)).count());
}

std::optional<Duration> parse_duration(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, double>, 6> milliseconds_in{
      {{"h", 3'600'000}, {"m", 60'000}, {"s", 1000}, {"ms", 1}, {"us", 1e-3}, {"ns", 1e-6}}};
  constexpr double longest = 100.0 * 365 * 24 * 3'600'000;
  if (text.empty()) return std::nullopt;
  if (text.find_first_not_of(decimal_digits) == std::string_view::npos) return parse_duration(std::string(text) + "s");

  double total = 0;
  while (!text.empty()) {
    const std::string_view whole = take_run(text, decimal_digits);
    if (text.starts_with('.')) text.remove_prefix(1);
    const std::string_view fraction = take_run(text, decimal_digits);
    const std::string_view name = take_run(text, "hmsun");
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
