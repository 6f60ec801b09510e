#pragma once

#include <string>
#include <string_view>

namespace sparkops::spark {

/// Spark shows a Connect request as its whole plan, in protobuf's text format. This gives the SQL in it, with its
/// literals masked, or else words such as "a DataFrame query on sales, at report.py:12".
std::string summarise_plan(std::string_view plan);

}  // namespace sparkops::spark
