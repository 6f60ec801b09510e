#pragma once

#include <string>
#include <string_view>

#include "sparkops/kinds/spark/conf.hpp"

/// Java's properties format, in which the driver gets its settings.
namespace sparkops::spark {

Conf parse_properties(std::string_view text);
std::string write_properties(const Conf& conf);

}  // namespace sparkops::spark
