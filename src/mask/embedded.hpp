#pragma once

#include "sparkops/base/json.hpp"

namespace sparkops::mask {

/// Each level is parsed again, so this keeps the time linear. What lies deeper is masked as text.
inline constexpr int deepest_embedding = 4;

/// The object or list that a string holds as JSON or YAML. Null for any other text.
Json embedded_in(const std::string& text);
/// `document`, below that many levels of embedding.
Json masked(Json value, int level);

}  // namespace sparkops::mask
