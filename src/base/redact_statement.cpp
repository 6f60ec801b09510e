#include <algorithm>
#include <cctype>

#include "sparkops/base/redact.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::redact {
namespace {

bool is_in_word(char character) {
  return std::isalnum(static_cast<unsigned char>(character)) != 0 || character == '_';
}

/// Just past the literal that opens at `at`. One that was cut short runs to the end.
std::size_t end_of_quoted(std::string_view sql, std::size_t at) {
  const char quote = sql[at];
  const bool is_raw = at > 0 && (sql[at - 1] == 'r' || sql[at - 1] == 'R') && (at == 1 || !is_in_word(sql[at - 2]));
  for (++at; at < sql.size() && sql[at] != quote; ++at) {
    if (sql[at] == '\\' && !is_raw) ++at;
  }
  return std::min(at + 1, sql.size());
}

std::size_t just_past(std::string_view sql, std::string_view end, std::size_t from) {
  const std::size_t found = sql.find(end, from);
  return found == std::string_view::npos ? sql.size() : found + end.size();
}

}  // namespace

std::string statement(std::string_view sql) {
  std::string shown;
  for (std::size_t at = 0; at < sql.size();) {
    const std::string_view rest = sql.substr(at);
    if (rest.starts_with("--") || rest.starts_with("/*")) {
      at = just_past(sql, rest.starts_with("--") ? "\n" : "*/", at + 2);
    } else if (rest.starts_with('\'') || rest.starts_with('"') || rest.starts_with("$$")) {
      at = rest.starts_with("$$") ? just_past(sql, "$$", at + 2) : end_of_quoted(sql, at);
      shown += '?';
    } else if (is_in_word(rest.front())) {
      const std::string_view word(rest.begin(), std::ranges::find_if_not(rest, is_in_word));
      shown += std::isdigit(static_cast<unsigned char>(word.front())) != 0 ? "?" : word;
      at += word.size();
    } else {
      shown += sql[at++];
    }
  }
  shown = text::trim(shown);
  // The value of a setting needs no quotes.
  const bool sets = text::starts_with_any(text::lower(shown.substr(0, 4)), {"set ", "set\n", "set\t"});
  if (const std::size_t equals = shown.find('='); sets && equals != std::string::npos)
    shown.replace(equals + 1, std::string::npos, shown[equals - 1] == ' ' ? " ?" : "?");
  return content(shown);
}

}  // namespace sparkops::redact
