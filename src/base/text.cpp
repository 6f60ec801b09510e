#include "sparkops/base/text.hpp"

#include <utf8cpp/utf8.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <numeric>

#include "sparkops/base/format.hpp"

namespace sparkops::text {
namespace {

bool is_alphanumeric_or(char character, std::string_view others) {
  return std::isalnum(static_cast<unsigned char>(character)) != 0 || others.find(character) != std::string_view::npos;
}

/// Two swapped letters count as one slip.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::vector<std::size_t>> cost(from.size() + 1, std::vector<std::size_t>(to.size() + 1));
  std::iota(cost[0].begin(), cost[0].end(), 0);
  for (std::size_t i = 1; i <= from.size(); ++i) {
    cost[i][0] = i;
    for (std::size_t j = 1; j <= to.size(); ++j) {
      const std::size_t replaced = cost[i - 1][j - 1] + (from[i - 1] == to[j - 1] ? 0 : 1);
      cost[i][j] = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1, replaced});
      if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1]) {
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
      }
    }
  }
  return cost[from.size()][to.size()];
}

}  // namespace

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> pieces;
  if (text.empty()) return pieces;
  for (std::size_t end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    pieces.emplace_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  pieces.emplace_back(text);
  return pieces;
}

std::string join(const std::vector<std::string>& pieces, std::string_view separator) {
  std::string joined;
  for (const std::string& piece : pieces) {
    if (&piece != pieces.data()) joined += separator;
    joined += piece;
  }
  return joined;
}

std::string short_list(std::vector<std::string> items) {
  constexpr std::size_t most_listed = 10;
  if (items.size() > most_listed) {
    const std::size_t more = items.size() - most_listed;
    items.resize(most_listed);
    items.push_back("and " + std::to_string(more) + " more");
  }
  return join(items);
}

std::string lower(std::string_view text) {
  std::string lowered(text);
  for (char& character : lowered) character = static_cast<char>(std::tolower(static_cast<unsigned char>(character)));
  return lowered;
}

std::string upper(std::string_view text) {
  std::string raised(text);
  for (char& character : raised) {
    if (character >= 'a' && character <= 'z') character = static_cast<char>(character - 'a' + 'A');
  }
  return raised;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view space = " \t\r\n";
  const std::size_t first = text.find_first_not_of(space);
  return first == std::string_view::npos ? std::string_view()
                                         : text.substr(first, text.find_last_not_of(space) - first + 1);
}

std::string collapse_spaces(std::string_view text) {
  std::string words;
  for (const char character : trim(text)) {
    const bool is_space = character == ' ' || character == '\n' || character == '\t' || character == '\r';
    if (!is_space || !words.ends_with(' ')) words += is_space ? ' ' : character;
  }
  return words;
}

std::string replace_all(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return text.starts_with(prefix); });
}

bool contains_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return contains(text, part); });
}

std::pair<std::string, std::string> cut(std::string_view text, char separator) {
  const std::size_t at = text.find(separator);
  if (at == std::string_view::npos) return {std::string(text), {}};
  return {std::string(text.substr(0, at)), std::string(text.substr(at + 1))};
}

std::optional<std::int64_t> to_integer(std::string_view text) {
  std::int64_t number = 0;
  const char* last = std::to_address(text.end());
  const auto [end, error] = std::from_chars(std::to_address(text.begin()), last, number);
  return error == std::errc() && end == last ? std::optional(number) : std::nullopt;
}

std::string count(std::size_t number, std::string_view noun) {
  return fmt::format("{} {}{}", number, noun, number == 1 ? "" : "s");
}

std::optional<std::string> nearest(std::string_view word, const std::vector<std::string>& candidates) {
  constexpr std::size_t longest_name = 100;
  if (word.size() > longest_name) return std::nullopt;
  std::optional<std::string> best;
  std::size_t limit = word.size() <= 5 ? 2 : 3;
  for (const std::string& candidate : candidates) {
    const std::size_t distance = edit_distance(lower(word), lower(candidate));
    if (distance < limit) {
      limit = distance;
      best = candidate;
    }
  }
  return best;
}

std::string suggestion(std::string_view word, const std::vector<std::string>& candidates) {
  const auto meant = nearest(word, candidates);
  return meant ? "; did you mean " + *meant + "?" : "";
}

std::string shortened(std::string_view text, std::size_t longest) {
  if (text.size() <= longest) return std::string(text);
  const std::string start = utf8::replace_invalid(text.substr(0, longest + 4)).substr(0, longest);
  return start.substr(0, utf8::find_invalid(start)) + "…";
}

std::size_t width(std::string_view text) {
  return utf8::utf8to32(utf8::replace_invalid(text)).size();
}

namespace {

/// The code of a character that turns the direction of the text after it, or breaks its line. Zero for any other.
unsigned reordering_mark_at(std::string_view text) {
  if (text.size() < 3 || text[0] != '\xE2') return 0;
  const unsigned code =
      0x2000U | ((static_cast<unsigned char>(text[1]) & 0x3FU) << 6U) | (static_cast<unsigned char>(text[2]) & 0x3FU);
  const bool is_mark =
      code == 0x200E || code == 0x200F || (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
  return is_mark ? code : 0;
}

}  // namespace

std::string printable(std::string_view text) {
  std::string shown;
  shown.reserve(text.size());
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto byte = static_cast<unsigned char>(text[at]);
    const auto next = static_cast<unsigned char>(at + 1 < text.size() ? text[at + 1] : 0);
    if (byte == 0xC2 && next >= 0x80 && next < 0xA0) {  // Terminals obey U+0080 to U+009F too.
      shown += fmt::format("\\u{:04x}", next);
      ++at;
    } else if (const unsigned code = reordering_mark_at(text.substr(at)); code != 0) {
      shown += fmt::format("\\u{:04x}", code);
      at += 2;
    } else if ((byte < 0x20 && byte != '\n' && byte != '\t') || byte == 0x7F) {
      shown += fmt::format("\\x{:02x}", byte);
    } else {
      shown += text[at];
    }
  }
  return shown;
}

std::string without_colours(std::string_view text) {
  std::string plain;
  for (std::size_t at = text.find("\033["); at != std::string_view::npos; at = text.find("\033[")) {
    const std::size_t end = text.find_first_not_of("0123456789;", at + 2);
    const bool is_colour = end != std::string_view::npos && text[end] == 'm';
    plain += text.substr(0, is_colour ? at : at + 2);
    text.remove_prefix(is_colour ? end + 1 : at + 2);
  }
  return plain.append(text);
}

std::string shell_quote(std::string_view word) {
  const bool plain =
      std::ranges::all_of(word, [](char character) { return is_alphanumeric_or(character, "_-+=.,:/@%"); });
  return plain && !word.empty() ? std::string(word) : "'" + replace_all(std::string(word), "'", "'\\''") + "'";
}

std::string url_encode(std::string_view text) {
  std::string encoded;
  for (const char character : text) {
    if (is_alphanumeric_or(character, "-._~")) {
      encoded += character;
    } else {
      encoded += fmt::format("%{:02X}", static_cast<unsigned char>(character));
    }
  }
  return encoded;
}

}  // namespace sparkops::text
