#include "sparkops/base/time_zone.hpp"

#include <date/date.h>

// In date 3.0.1, ptz.h cannot tell this name from C++20's.
namespace Posix {      // NOLINT(readability-identifier-naming)
using date::hh_mm_ss;  // NOLINT(misc-unused-using-decls)
}

#include <date/ptz.h>

#include <algorithm>
#include <vector>

#include "sparkops/base/text.hpp"

namespace sparkops {
namespace {

/// The rule, as POSIX writes one.
std::optional<std::string_view> rule_of_zone(std::string_view name) {
  static const std::vector<std::pair<std::string_view, std::string_view>> names_by_rule{
#include "base/time_zones.inc"
  };
  for (const auto& [rule, names] : names_by_rule) {
    if (!name.empty() && std::ranges::count(text::split(names, ' '), name) > 0) return rule;
  }
  return std::nullopt;
}

}  // namespace

bool is_time_zone(std::string_view name) {
  return rule_of_zone(name).has_value();
}

WallClock wall_clock_in(std::string_view zone) {
  const std::string rule(rule_of_zone(zone).value_or(""));
  if (rule.empty()) return {};
  return [rules = Posix::time_zone(rule)](Time time) { return Time(rules.to_local(time).time_since_epoch()); };
}

}  // namespace sparkops
