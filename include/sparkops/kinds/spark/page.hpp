#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sparkops/base/time.hpp"

/// Reads the Spark UI's pages, for what its REST API leaves out.
namespace sparkops::spark {

/// The text of each cell, by its column's heading. White space is collapsed.
using Row = std::map<std::string, std::string>;

/// No rows where the page has no table with that id.
std::vector<Row> read_table(std::string_view page, std::string_view id);
/// The first number after `words`, within the same element.
std::optional<std::int64_t> number_after(std::string_view page, std::string_view words);
/// "1 minute 10 seconds". A page's times are in a zone that it does not name, so ages come from these.
std::optional<Duration> parse_spoken_duration(std::string_view words);

}  // namespace sparkops::spark
