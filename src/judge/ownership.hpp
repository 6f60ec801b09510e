#pragma once

#include "sparkops/api/object.hpp"

namespace sparkops::judge {

/// Whether that field manager applies files, so that a file takes the place of what it has set.
bool applies_files(std::string_view manager);

/// A file's spec, with the stored fields that it does not set and that only other field managers own, such as a
/// queue's node selector. A null in the file still removes one.
Json with_others_fields(Json file_spec, const api::Object& stored);

}  // namespace sparkops::judge
