#pragma once

#include <optional>
#include <string_view>

#include "sparkops/base/json.hpp"

namespace sparkops::manifest {

/// The value of an unquoted scalar under kubectl's YAML 1.1 rules. Empty for infinity and NaN, which JSON lacks.
std::optional<Json> type_scalar(std::string_view text);

}  // namespace sparkops::manifest
