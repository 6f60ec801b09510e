#include "sparkops/kinds/spark/properties.hpp"

#include "sparkops/base/text.hpp"

namespace sparkops::spark {
namespace {

constexpr std::string_view escape_letters = "ntrf";
constexpr std::string_view escaped_characters = "\n\t\r\f";

/// Takes a run of \uXXXX escapes, which JSON spells the same way, surrogate pairs included.
std::string take_unicode(std::string_view& line) {
  std::size_t size = 0;
  while (line.substr(size).starts_with("\\u") && size + 6 <= line.size()) size += 6;
  size = size == 0 ? line.size() : size;
  const std::string run(line.substr(0, size));
  line.remove_prefix(size);
  return json::text(json::parse_or_null("\"" + run + "\""));
}

std::string take_until(std::string_view& line, std::string_view delimiters) {
  std::string taken;
  while (!line.empty() && delimiters.find(line.front()) == std::string_view::npos) {
    if (line.starts_with("\\u")) {
      taken += take_unicode(line);
      continue;
    }
    const bool escapes = line.front() == '\\' && line.size() > 1;
    if (escapes) line.remove_prefix(1);
    const std::size_t letter = escapes ? escape_letters.find(line.front()) : std::string_view::npos;
    taken += letter == std::string_view::npos ? line.front() : escaped_characters[letter];
    line.remove_prefix(1);
  }
  return taken;
}

void skip_blanks(std::string_view& line) {
  line.remove_prefix(std::min(line.find_first_not_of(" \t\f"), line.size()));
}

std::string escaped(std::string_view text, bool is_key) {
  std::string written;
  for (const char character : text) {
    const std::size_t letter = escaped_characters.find(character);
    const bool is_special =
        text::contains("\\=:#!", {&character, 1}) || (character == ' ' && (is_key || written.empty()));
    if (is_special || letter != std::string_view::npos) written += '\\';
    written += letter == std::string_view::npos ? character : escape_letters[letter];
  }
  return written;
}

}  // namespace

Conf parse_properties(std::string_view text) {
  Conf conf;
  for (const std::string& whole : text::split(text, '\n')) {
    std::string_view line = whole;
    skip_blanks(line);
    if (line.empty() || line.starts_with('#') || line.starts_with('!')) continue;
    const std::string key = take_until(line, "=: \t");
    skip_blanks(line);
    if (line.starts_with('=') || line.starts_with(':')) line.remove_prefix(1);
    skip_blanks(line);
    conf[key] = take_until(line, "");
  }
  return conf;
}

std::string write_properties(const Conf& conf) {
  std::string text;
  for (const auto& [key, value] : conf) text += escaped(key, true) + "=" + escaped(value, false) + "\n";
  return text;
}

Conf parse_site_file(std::string_view text) {
  Conf conf;
  StringMap property;
  for (std::size_t at = text.find('<'); at != std::string_view::npos;) {
    const bool is_comment = text.substr(at).starts_with("<!--");
    const std::size_t end = text.find(is_comment ? "-->" : ">", at);
    if (end == std::string_view::npos) break;
    const std::string tag(text.substr(at + 1, end - at - 1));
    at = text.find('<', end);
    if (tag == "name" || tag == "value") property[tag] = text::trim(text.substr(end + 1, at - end - 1));
    if (tag != "/property") continue;
    conf[property["name"]] = property["value"];
    property.clear();
  }
  return conf;
}

}  // namespace sparkops::spark
