#pragma once

#include "sparkops/base/console.hpp"
#include "sparkops/history/history.hpp"

namespace sparkops::commands {

void print_revisions(const Console& console, const std::vector<history::Revision>& revisions);

}  // namespace sparkops::commands
