#include "sparkops/kinds/spark/page.hpp"

#include <algorithm>

#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::spark {
namespace {

/// What is inside each such element. Spark nests no table in a table.
std::vector<std::string_view> contents_of(std::string_view html, const std::string& tag) {
  std::vector<std::string_view> contents;
  for (std::size_t at = html.find("<" + tag); at != std::string_view::npos; at = html.find("<" + tag, at + 1)) {
    const std::size_t after_name = at + 1 + tag.size();
    if (html.find_first_of("> \n", after_name) != after_name) continue;
    const std::size_t start = html.find('>', at);
    at = html.find("</" + tag + ">", start);
    if (at == std::string_view::npos) break;
    contents.push_back(html.substr(start + 1, at - start - 1));
  }
  return contents;
}

std::string text_of(std::string_view html) {
  std::string words;
  bool in_tag = false;
  for (const char character : html) {
    if (in_tag || character == '<') {
      in_tag = character != '>';
    } else if (!text::trim({&character, 1}).empty()) {
      words += character;
    } else if (!words.ends_with(' ')) {
      words += ' ';
    }
  }
  // The API server's proxy writes the page anew, in its own spelling.
  for (const auto& [entity, character] :
       {std::pair{"&lt;", "<"}, {"&gt;", ">"}, {"&quot;", "\""}, {"&#34;", "\""}, {"&#39;", "'"}, {"&amp;", "&"}})
    words = text::replace_all(std::move(words), entity, character);
  return std::string(text::trim(words));
}

}  // namespace

std::vector<Row> read_table(std::string_view page, std::string_view id) {
  std::string_view table;
  for (const std::string_view candidate : contents_of(page, "table")) {
    const std::string_view before = page.substr(0, static_cast<std::size_t>(candidate.data() - page.data()));
    if (text::contains(before.substr(before.rfind('<')), fmt::format(" id=\"{}\"", id))) table = candidate;
  }
  std::vector<std::string> headings;
  // The one that is sorted by has an arrow after it.
  for (const std::string_view heading : contents_of(table, "th"))
    headings.push_back(text::cut(text_of(heading), '&').first);
  std::vector<Row> rows;
  for (const std::string_view line : contents_of(table, "tr")) {
    const std::vector<std::string_view> cells = contents_of(line, "td");
    if (cells.empty()) continue;
    Row& row = rows.emplace_back();
    for (std::size_t column = 0; column < std::min(cells.size(), headings.size()); ++column)
      row[headings[column]] = text_of(cells[column]);
  }
  return rows;
}

std::optional<std::int64_t> number_after(std::string_view page, std::string_view words) {
  const std::size_t at = page.find(words);
  if (at == std::string_view::npos) return std::nullopt;
  page.remove_prefix(std::min(page.find_first_of("0123456789<", at + words.size()), page.size()));
  return text::to_integer(page.substr(0, page.find_first_not_of("0123456789")));
}

std::optional<Duration> parse_spoken_duration(std::string_view words) {
  using namespace std::chrono_literals;
  static const std::map<std::string, Duration> units{{"m", 1ms},   {"second", 1s},    {"minute", 1min},   {"hour", 1h},
                                                     {"day", 24h}, {"week", 7 * 24h}, {"year", 365 * 24h}};
  const std::vector<std::string> parts = text::split(words, ' ');
  if (parts.empty() || parts.size() % 2 != 0) return std::nullopt;
  Duration total{};
  for (std::size_t index = 0; index < parts.size(); index += 2) {
    const std::string& name = parts[index + 1];
    const auto unit = units.find(name.ends_with('s') ? name.substr(0, name.size() - 1) : name);
    const auto count = text::to_integer(parts[index]);
    if (unit == units.end() || !count || *count < 0 || *count > 1000) return std::nullopt;
    total += *count * unit->second;
  }
  return total;
}

}  // namespace sparkops::spark
