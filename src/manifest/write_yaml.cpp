// yaml-cpp's emitter leaves strings such as "yes" and "0644" unquoted, and alters trailing newlines.
#include <utf8cpp/utf8.h>

#include <algorithm>
#include <cctype>

#include "manifest/scalar.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/manifest/yaml.hpp"

namespace sparkops::manifest {
namespace {

bool is_visible_ascii(char character) {
  return character >= ' ' && character <= '~';
}

bool can_be_plain(std::string_view text) {
  if (text.empty() || !std::ranges::all_of(text, is_visible_ascii) || text.ends_with(' ') || text.ends_with(':'))
    return false;
  const bool starts_well = std::isalnum(static_cast<unsigned char>(text[0])) != 0 || text.find_first_of("/_$") == 0 ||
                           (text.starts_with("--") && text.size() > 2 && text[2] != '-');
  // Other readers take dates and "1:30" for times.
  const bool looks_like_time =
      std::isdigit(static_cast<unsigned char>(text[0])) != 0 && text.find_first_of(":-") != std::string_view::npos;
  const auto typed = type_scalar(text);
  return starts_well && !looks_like_time && !text::contains_any(text, {": ", " #"}) && typed && typed->is_string();
}

bool can_be_block(std::string_view text) {
  const bool plain_lines =
      std::ranges::all_of(text, [](char character) { return character == '\n' || is_visible_ascii(character); });
  return plain_lines && text.ends_with('\n') && text.find_first_of(" \n") != 0 && !text.ends_with("\n\n") &&
         !text::contains(text, " \n");
}

std::string in_quotes(std::string_view text) {
  std::string escaped = "\"";
  for (const char32_t code : utf8::utf8to32(utf8::replace_invalid(text))) {
    // YAML has no surrogate pairs, and yaml-cpp misreads its own escape for a no-break space; those stay as they are.
    const bool invisible = code < 0xA0 || (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069) ||
                           std::u32string_view(U"\uFEFF\uFFFE\uFFFF").find(code) != std::u32string_view::npos;
    std::string character;
    utf8::append(code, character);
    const std::string as_json = Json(character).dump(-1, ' ', invisible);
    escaped += as_json.substr(1, as_json.size() - 2);
  }
  return escaped + "\"";
}

std::string inline_text(const std::string& text) {
  return can_be_plain(text) ? text : in_quotes(text);
}

void write_collection(const Json& value, const std::string& indent, std::string& out);

/// Continues a line that ends in "key:" or "-".
void write_leaf(const Json& value, const std::string& indent, std::string& out) {
  const std::string text = json::text(value);
  if (!can_be_block(text)) {
    out += " " + (value.is_string() ? inline_text(text) : json::dump(value)) + "\n";
    return;
  }
  out += " |\n";
  for (const std::string& line : text::split(text.substr(0, text.size() - 1), '\n')) {
    out += line.empty() ? "\n" : indent + "  " + line + "\n";
  }
}

void write_field(const std::string& key, const Json& value, const std::string& indent, std::string& out) {
  constexpr std::size_t longest_simple_key = 1000;
  const std::string name = inline_text(key);
  out += name.size() > longest_simple_key ? "? " + name + "\n" + indent + ":" : name + ":";
  if (!value.is_structured() || value.empty()) return write_leaf(value, indent, out);
  const std::string inner = value.is_array() ? indent : indent + "  ";
  out += "\n" + inner;
  write_collection(value, inner, out);
}

/// The first line is indented already.
void write_collection(const Json& value, const std::string& indent, std::string& out) {
  for (auto child = value.begin(); child != value.end(); ++child) {
    if (child != value.begin()) out += indent;
    if (value.is_object()) {
      write_field(child.key(), *child, indent, out);
    } else if (child->is_structured() && !child->empty()) {
      out += "- ";
      write_collection(*child, indent + "  ", out);
    } else {
      out += "-";
      write_leaf(*child, indent, out);
    }
  }
}

}  // namespace

std::string to_yaml(const Json& value) {
  if (value.is_string()) return in_quotes(json::text(value)) + "\n";
  if (!value.is_structured() || value.empty()) return json::dump(value) + "\n";
  std::string out;
  write_collection(value, "", out);
  return out;
}

}  // namespace sparkops::manifest
