#include "manifest/encoding.hpp"

#include <utf8cpp/utf8.h>

#include <algorithm>

#include "sparkops/base/error.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::manifest {
namespace {

[[noreturn]] void refuse_text(const std::string& source, std::string_view before, const std::string& cause) {
  throw Error(Fault::Input, fmt::format("{}:{}", source, std::ranges::count(before, '\n') + 1), cause,
              "Save the file as UTF-8.");
}

/// Decodes UTF-16, which Windows PowerShell's `>` writes. The first byte of the mark tells the byte order.
std::string from_utf16(std::string_view bytes, const std::string& source) {
  const std::size_t high = bytes.starts_with('\xFE') ? 0 : 1;
  const auto byte = [&](std::size_t at) { return static_cast<unsigned char>(bytes[at]); };
  std::u16string units;
  for (std::size_t at = 0; at + 1 < bytes.size(); at += 2)
    units += static_cast<char16_t>(byte(at + high) << 8U | byte(at + 1 - high));
  std::string text;
  try {
    utf8::utf16to8(units.begin(), units.end(), std::back_inserter(text));
  } catch (const utf8::exception&) {
    refuse_text(source, text, "is not UTF-16 text");
  }
  if (bytes.size() % 2 != 0) refuse_text(source, text, "ends in half a UTF-16 character");
  return text;
}

/// Files that were joined with `cat` have a mark at the start of each.
std::string with_plain_lines(std::string_view text) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  std::string plain;
  plain.reserve(text.size());
  while (!text.empty()) {
    while (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    plain += line;
    text.remove_prefix(line.size());
    if (text.empty()) break;
    plain += '\n';
    text.remove_prefix(text.starts_with("\r\n") ? 2 : 1);
  }
  return plain;
}

}  // namespace

std::string to_plain_text(std::string_view bytes, const std::string& source) {
  const bool is_utf16 = text::starts_with_any(bytes, {"\xFF\xFE", "\xFE\xFF"});
  std::string text = is_utf16 ? with_plain_lines(from_utf16(bytes, source)) : with_plain_lines(bytes);
  const auto invalid = utf8::find_invalid(text.begin(), text.end());
  const auto control = std::find_if(text.begin(), invalid,
                                    [](unsigned char byte) { return byte < ' ' && byte != '\n' && byte != '\t'; });
  if (control != text.end())
    refuse_text(source, {text.begin(), control}, control == invalid ? "is not UTF-8 text" : "has a control character");
  return text;
}

}  // namespace sparkops::manifest
