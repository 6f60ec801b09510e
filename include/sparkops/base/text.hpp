#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace sparkops::text {

/// Keeps empty pieces, except that the empty text has none.
std::vector<std::string> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& pieces, std::string_view separator = ", ");
/// "a, b, and 3 more"
std::string short_list(std::vector<std::string> items);
std::string lower(std::string_view text);
std::string upper(std::string_view text);
std::string_view trim(std::string_view text);
/// Trimmed, with one space for each run of white space.
std::string collapse_spaces(std::string_view text);
std::string replace_all(std::string text, std::string_view from, std::string_view to);
bool contains(std::string_view text, std::string_view part);

/// Whether `word` is among `words`.
bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words);
bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> prefixes);
bool contains_any(std::string_view text, std::initializer_list<std::string_view> parts);
/// The pieces before and after the first `separator`. With none, the second is empty.
std::pair<std::string, std::string> cut(std::string_view text, char separator);

/// The whole text as a decimal number.
std::optional<std::int64_t> to_integer(std::string_view text);

/// At most about `longest` bytes, ending in "…" if it was cut. No character is split.
std::string shortened(std::string_view text, std::size_t longest);
/// The length in characters, and not in bytes.
std::size_t width(std::string_view text);
/// "1 pod", "2 pods".
std::string count(std::size_t number, std::string_view noun);

/// The candidate that `word` is probably a misspelling of.
std::optional<std::string> nearest(std::string_view word, const std::vector<std::string>& candidates);

/// "; did you mean WORD?", or nothing.
std::string suggestion(std::string_view word, const std::vector<std::string>& candidates);

/// Escapes control characters other than newline and tab, so that a terminal shows them and does not obey them.
std::string printable(std::string_view text);
/// Drops the sequences that set a terminal's colours, which Ray writes even to a file.
std::string without_colours(std::string_view text);
/// One word for a POSIX shell, quoted only where it has to be.
std::string shell_quote(std::string_view word);
/// Percent-encodes all but the unreserved characters.
std::string url_encode(std::string_view text);

}  // namespace sparkops::text
