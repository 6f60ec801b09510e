#pragma once

#include <string_view>

namespace sparkops {

/// The field manager, the User-Agent and the prefix of our labels and annotations.
inline constexpr std::string_view product_name = "kubectl-sparkops";

/// "0.3.0".
std::string_view product_version();

}  // namespace sparkops
