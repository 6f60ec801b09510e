#include "sparkops/model/window.hpp"

#include <algorithm>
#include <array>

#include "sparkops/api/names.hpp"
#include "sparkops/base/error.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::model {
namespace {

using std::chrono::minutes;

constexpr std::array<std::string_view, 7> day_names{"monday", "tuesday",  "wednesday", "thursday",
                                                    "friday", "saturday", "sunday"};
constexpr minutes one_day = std::chrono::days(1);
constexpr minutes one_week = std::chrono::weeks(1);

[[noreturn]] void refuse_window(std::string_view part, std::string_view why) {
  throw Error(
      Fault::Input, "",
      fmt::format("must read like \"Sat 02:00-06:00 Europe/Berlin\", and \"{}\" {}", text::shortened(part, 80), why));
}

std::size_t parse_day(std::string_view word) {
  const std::string name = text::lower(word);
  for (std::size_t day = 0; day < day_names.size(); ++day) {
    if (name == day_names.at(day) || name == day_names.at(day).substr(0, 3)) return day;
  }
  refuse_window(word, "is no day of the week");
}

/// "Mon-Wed,Sat"
std::bitset<7> parse_days(std::string_view words) {
  std::bitset<7> days;
  for (const std::string& range : text::split(words, ',')) {
    const auto [first, last] = text::cut(range, '-');
    const std::size_t end = parse_day(text::contains(range, "-") ? last : first);
    for (std::size_t day = parse_day(first); days.set(day), day != end;) day = (day + 1) % day_names.size();
  }
  return days;
}

minutes parse_clock_time(std::string_view word) {
  const auto [hour, minute] = text::cut(word, ':');
  const bool has_form = !hour.empty() && hour.size() <= 2 && minute.size() == 2 && minute < "60" &&
                        (hour + minute).find_first_not_of("0123456789") == std::string::npos;
  const minutes time(has_form ? std::stoi(hour) * 60 + std::stoi(minute) : 0);
  if (!has_form || time > one_day) refuse_window(word, "is no time from 00:00 to 24:00");
  return time;
}

}  // namespace

Window::Span Window::parse_span(std::string_view text) {
  std::vector<std::string> words = text::split(text::replace_all(text::collapse_spaces(text), ", ", ","), ' ');
  if (words.size() < 2 || words.size() > 3 || text::contains(words.back(), ":"))
    refuse_window(text::trim(text), "is not the days if any, the times, and a time zone");
  if (words.size() == 2) words.insert(words.begin(), "Mon-Sun");
  const auto [from, to] = text::cut(words[1], '-');
  Span span{.days = parse_days(words[0]), .start = parse_clock_time(from), .clock = wall_clock_in(words[2])};
  span.length = parse_clock_time(to) - span.start;
  if (span.length < minutes::zero()) span.length += one_day;
  if (span.length == minutes::zero()) refuse_window(words[1], "has no length; a whole day is 00:00-24:00");
  if (!span.clock)
    refuse_window(words[2], is_time_zone(words[2]) ? "changes its clocks by a rule that is not supported; use UTC"
                                                   : "is no name in the time zone database");
  return span;
}

Window Window::parse(std::string_view text) {
  constexpr std::size_t longest = 1000;
  if (text.size() > longest) refuse_window(text, "is longer than 1000 characters");
  Window window;
  if (text::trim(text) == window.text_) return window;
  if (text::trim(text).empty()) refuse_window("", "is empty; for no window, write always");
  window.text_ = text::collapse_spaces(text);
  for (const std::string& span : text::split(text, ';')) window.spans_.push_back(parse_span(span));
  return window;
}

std::optional<Window> Window::of(const api::Metadata& resource) {
  if (!resource.annotations.contains(api::keys::window)) return std::nullopt;
  try {
    return parse(resource.annotation(api::keys::window));
  } catch (const Error& error) {
    throw Error(Fault::Input, "", fmt::format("its annotation {} {}", api::keys::window, error.cause()),
                "Correct the annotation. Until then, a rollout restarts it only with --window or --ignore-window.");
  }
}

bool Window::is_open(Time time) const {
  constexpr Time a_monday(std::chrono::days(4));
  return spans_.empty() || std::ranges::any_of(spans_, [&](const Span& span) {
           // Counted from the span's start, so that a night belongs to the day on which it begins.
           const minutes into_week = std::chrono::floor<minutes>(span.clock(time) - a_monday - span.start) % one_week;
           return span.days.test(static_cast<std::size_t>(into_week / one_day)) && into_week % one_day < span.length;
         });
}

Time Window::next_opening(Time time) const {
  Time next = std::chrono::floor<minutes>(time) + minutes(1);
  while (!is_open(next)) next += minutes(1);
  return next;
}

}  // namespace sparkops::model
