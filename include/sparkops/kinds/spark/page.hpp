#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sparkops/base/time.hpp"

/// Reads the Spark UI's pages, for what its REST API leaves out.
namespace sparkops::spark {

/// The text of each cell, by its column's heading.
using Row = std::map<std::string, std::string>;

/// The text of a page, with white space collapsed.
struct Page {
  /// Each run of text outside tables and scripts. What clients send is shown only in tables, so it cannot forge one.
  std::vector<std::string> phrases;
  std::map<std::string, std::vector<Row>> tables;  // By id.

  [[nodiscard]] bool mentions(std::string_view words) const;
  /// The number next to `words` in a phrase. If several phrases have one, the largest.
  [[nodiscard]] std::optional<std::int64_t> number_before(std::string_view words) const;
  [[nodiscard]] std::optional<std::int64_t> number_after(std::string_view words) const;
  /// The phrase that follows `label`, or nothing.
  [[nodiscard]] std::string value_of(std::string_view label) const;
  /// No rows where the page has no such table.
  [[nodiscard]] const std::vector<Row>& table(const std::string& id) const;
};

/// Empty for a page that is cut short, or is far larger or deeper than Spark's. Takes time linear in the page's size.
std::optional<Page> read_page(std::string_view html);

/// Empty where the row has no such column.
std::string cell(const Row& row, const std::string& heading);
/// "1 minute 10 seconds". A page's times are in a zone that it does not name, so ages come from these.
std::optional<Duration> parse_spoken_duration(std::string_view words);

}  // namespace sparkops::spark
