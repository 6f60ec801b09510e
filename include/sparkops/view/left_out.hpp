#pragma once

#include "sparkops/judge/resource.hpp"

namespace sparkops::view {

/// A sentence for each, except that the kinds which may not be read in one namespace share theirs.
std::vector<std::string> describe_left_out(const std::vector<judge::LeftOut>& left_out);
Json left_out_data(const std::vector<judge::LeftOut>& left_out);

}  // namespace sparkops::view
