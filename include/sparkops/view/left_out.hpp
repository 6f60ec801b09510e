#pragma once

#include "sparkops/judge/resource.hpp"

namespace sparkops::view {

/// A sentence for each part that was left out. The forbidden kinds of one namespace share a sentence.
std::vector<std::string> describe_left_out(const std::vector<judge::LeftOut>& left_out);
Json left_out_data(const std::vector<judge::LeftOut>& left_out);

}  // namespace sparkops::view
