#pragma once

#include <string>
#include <string_view>

namespace sparkops::manifest {

/// UTF-8 with no byte order mark and with plain newlines, from UTF-8 or UTF-16. Throws Fault::Input.
std::string to_plain_text(std::string_view bytes, const std::string& source);

}  // namespace sparkops::manifest
