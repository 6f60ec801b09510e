#include "manifest/encoding.hpp"

#include <algorithm>

#include "sparkops/base/error.hpp"
#include "sparkops/base/format.hpp"

namespace sparkops::manifest {
namespace {

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

void append_utf8(std::string& text, unsigned code) {
  const auto add = [&](unsigned byte) { text += static_cast<char>(byte); };
  if (code < 0x80) return add(code);
  unsigned following = 1;
  if (code >= 0x800) following = code < 0x10000 ? 2 : 3;
  add(((0xFF80U >> following) & 0xFFU) | (code >> (6 * following)));
  while (following-- > 0) add(0x80U | ((code >> (6 * following)) & 0x3FU));
}

/// A lone surrogate becomes invalid UTF-8, which the caller reports with its line.
std::string from_utf16(std::string_view bytes, bool big_endian) {
  const auto unit_at = [&](std::size_t at) -> unsigned {
    if (at + 1 >= bytes.size()) return 0;
    const unsigned first = static_cast<unsigned char>(bytes[at]);
    const unsigned second = static_cast<unsigned char>(bytes[at + 1]);
    return big_endian ? first << 8U | second : second << 8U | first;
  };
  std::string text;
  for (std::size_t at = 0; at < bytes.size(); at += 2) {
    unsigned code = unit_at(at);
    if ((code & 0xFC00U) == 0xD800 && (unit_at(at + 2) & 0xFC00U) == 0xDC00) {
      at += 2;
      code = 0x10000 + ((code & 0x3FFU) << 10U) + (unit_at(at) & 0x3FFU);
    }
    append_utf8(text, code);
  }
  return text;
}

}  // namespace

std::size_t character_size(std::string_view text) {
  const auto byte = [&](std::size_t at) { return at < text.size() ? static_cast<unsigned char>(text[at]) : 0U; };
  if (byte(0) < 0x80) return 1;
  if (byte(0) < 0xC2 || byte(0) > 0xF4) return 0;
  std::size_t size = 2;
  if (byte(0) >= 0xE0) size = byte(0) < 0xF0 ? 3 : 4;
  for (std::size_t at = 1; at < size; ++at) {
    if ((byte(at) & 0xC0U) != 0x80) return 0;
  }
  const bool overlong = (byte(0) == 0xE0 && byte(1) < 0xA0) || (byte(0) == 0xF0 && byte(1) < 0x90);
  const bool no_character = (byte(0) == 0xED && byte(1) >= 0xA0) || (byte(0) == 0xF4 && byte(1) >= 0x90);
  return overlong || no_character ? 0 : size;
}

std::string to_plain_text(std::string_view bytes, const std::string& source) {
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
    return to_plain_text(from_utf16(bytes, bytes.starts_with('\xFE')), source);
  }
  std::string text;
  text.reserve(bytes.size());
  while (!bytes.empty()) {
    const std::size_t size = character_size(bytes);
    const auto first = static_cast<unsigned char>(bytes.front());
    if (size == 0 || (first < 0x20 && first != '\n' && first != '\r' && first != '\t')) {
      throw Error(Fault::Input, fmt::format("{}:{}", source, std::ranges::count(text, '\n') + 1),
                  size == 0 ? "is not UTF-8 text" : "has a control character", "Save the file as UTF-8.");
    }
    // Files that were joined with `cat` have a mark at the start of each.
    const bool is_mark = bytes.starts_with(byte_order_mark) && (text.empty() || text.back() == '\n');
    if (first == '\r') {
      if (!bytes.starts_with("\r\n")) text += '\n';
    } else if (!is_mark) {
      text += bytes.substr(0, size);
    }
    bytes.remove_prefix(size);
  }
  return text;
}

}  // namespace sparkops::manifest
