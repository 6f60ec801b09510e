#pragma once

#include <string>
#include <string_view>

#include "sparkops/kinds/spark/conf.hpp"

/// Java's properties format, in which the driver gets its settings.
namespace sparkops::apache {

spark::Conf parse_properties(std::string_view text);
std::string write_properties(const spark::Conf& conf);

}  // namespace sparkops::apache
