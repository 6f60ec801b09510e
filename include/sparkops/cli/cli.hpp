#pragma once

#include <string>
#include <vector>

#include "sparkops/base/console.hpp"

namespace sparkops::cli {

/// Runs one command line, without the program's name, and returns its exit code.
int run(const std::vector<std::string>& arguments, const Console& console);

}  // namespace sparkops::cli
