#include "sparkops/platform/windows_quoting.hpp"

#include <algorithm>
#include <cctype>
#include <string_view>
#include <system_error>

namespace sparkops::platform {
namespace {

bool needs_no_quotes(const std::string& word) {
  return !word.empty() && std::ranges::all_of(word, [](char character) {
    return std::isalnum(static_cast<unsigned char>(character)) != 0 ||
           std::string_view("-_./:@+\\").find(character) != std::string_view::npos;
  });
}

/// Backslashes are special only before a quote, where they are doubled.
std::string quoted_word(const std::string& word, std::string_view inner_quote) {
  std::string result = "\"";
  std::size_t backslashes = 0;
  for (const char character : word) {
    if (character == '"') {
      result.append(backslashes, '\\').append(inner_quote);
    } else {
      result += character;
    }
    backslashes = character == '\\' ? backslashes + 1 : 0;
  }
  return result.append(backslashes, '\\') + '"';
}

std::string line_of(const std::vector<std::string>& words, std::string_view inner_quote) {
  std::string line;
  for (const std::string& word : words)
    line += (line.empty() ? "" : " ") + (needs_no_quotes(word) ? word : quoted_word(word, inner_quote));
  return line;
}

}  // namespace

std::string command_line(const std::vector<std::string>& words) {
  return line_of(words, "\\\"");
}

std::string batch_line(const std::vector<std::string>& words) {
  // cmd.exe knows no backslash. Two quotes leave it inside the quoted text, and the C runtime reads them as one.
  std::string line = line_of(words, "\"\"");
  if (line.find_first_of("%\r\n") != std::string::npos)
    throw std::system_error(std::make_error_code(std::errc::invalid_argument),
                            "a batch file cannot be given % or a line break");
  return line;
}

}  // namespace sparkops::platform
