#pragma once

#include <string_view>

#include "sparkops/api/object.hpp"

namespace sparkops::api {

struct DecodedMetadata {
  Metadata meta;
  Json body;                                  // Less managedFields and kubectl's copy of the whole object.
  std::vector<std::string_view> spec_fields;  // The "f:spec" of each writer, as text.
};

DecodedMetadata decode_metadata(std::string_view text);

}  // namespace sparkops::api
