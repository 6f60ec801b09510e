#pragma once

#include <string>
#include <string_view>

#include "sparkops/kinds/spark/conf.hpp"

/// Java's properties format, in which the driver gets its settings.
namespace sparkops::spark {

Conf parse_properties(std::string_view text);
std::string write_properties(const Conf& conf);

/// The properties of a Hadoop site file, such as hive-site.xml. Entities are left as they are.
Conf parse_site_file(std::string_view text);

}  // namespace sparkops::spark
