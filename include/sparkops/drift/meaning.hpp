#pragma once

#include <string_view>

#include "sparkops/base/json.hpp"

namespace sparkops::drift {

/// A pod's or a template's spec, with its labels and annotations, written so that equal meanings are equal JSON: no
/// blanks and no API defaults, one spelling for each quantity, and lists of named items as maps, under keys such as
/// "[ray-head]".
Json meaning_of(const Json& pod);
Json meaning_of_spec(const Json& spec);

/// Whether the API server fills this field in. It then counts as sent by the pod's creator, and only its value tells.
bool is_defaulted(std::string_view field);

}  // namespace sparkops::drift
