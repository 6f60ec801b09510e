#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace sparkops::crypto {

std::string hex(std::string_view bytes);
std::string sha256_hex(std::string_view bytes);
std::string random_bytes(std::size_t count);
/// `digits` hexadecimal digits, fit for a credential.
std::string random_hex(std::size_t digits);
std::string random_uuid();

std::string base64_encode(std::string_view bytes);
/// Skips white space. Empty when the text is not base64.
std::optional<std::string> base64_decode(std::string_view text);

}  // namespace sparkops::crypto
