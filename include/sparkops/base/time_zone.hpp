#pragma once

#include <functional>

#include "sparkops/base/time.hpp"

/// Time zones, by rules that the binary carries: neither Windows nor the chart's image has a tz database.
namespace sparkops {

/// Gives what the zone's clocks show at a moment, as a time in UTC that reads the same.
using WallClock = std::function<Time(Time)>;

/// Whether the tz database has that name.
bool is_time_zone(std::string_view name);
/// Empty for a name that is unknown, and for the few zones whose changes follow no yearly rule that we can read.
WallClock wall_clock_in(std::string_view zone);

}  // namespace sparkops
