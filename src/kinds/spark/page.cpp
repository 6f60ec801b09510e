#include "sparkops/kinds/spark/page.hpp"

#include <libxml/HTMLparser.h>
#include <libxml/dict.h>
#include <utf8cpp/utf8.h>

#include <algorithm>
#include <memory>
#include <mutex>
#include <utility>

#include "sparkops/base/text.hpp"

namespace sparkops::spark {
namespace {

// Whoever runs the pod writes the page. Spark's own stay far below these.
constexpr std::size_t most_depth = 100;
constexpr std::size_t most_attributes = 100;
constexpr std::size_t most_rows = 5000;  // And as many phrases, and as many tables.
constexpr std::size_t most_columns = 32;
constexpr std::size_t longest_heading = 100;
constexpr std::size_t most_events = 3'000'000;  // A stream's request links to every job that the stream has run.
// libxml2 takes quadratic time over the attributes of one tag, and over the distinct names on a page.
constexpr std::size_t longest_tag = 32'768;
constexpr int most_names = 2000;

constexpr std::string_view digits = "0123456789";

/// Builds a Page from the events of libxml2's streaming parser, and stops feeding it once a limit is passed.
class PageReader {
 public:
  /// The parser closes whatever is open when its input ends, so only an element of our own shows that it read it all.
  explicit PageReader(std::string_view html) : html_(std::string(html) + "<end-of-page>"), unread_(html_) {}

  std::optional<Page> read() {
    static std::once_flag initialised;
    std::call_once(initialised, xmlInitParser);
    const std::unique_ptr<htmlParserCtxt, decltype(&htmlFreeParserCtxt)> parser(htmlNewParserCtxt(),
                                                                                htmlFreeParserCtxt);
    if (!parser) return std::nullopt;
    *parser->sax = handlers();
    parser->userData = this;
    names_ = parser->dict;
    const auto feed = [](void* self, char* buffer, int size) { return of(self).feed(buffer, size); };
    htmlCtxtReadIO(parser.get(), feed, nullptr, this, nullptr, "UTF-8",
                   HTML_PARSE_NOERROR | HTML_PARSE_NOWARNING | HTML_PARSE_NONET | HTML_PARSE_IGNORE_ENC);
    if (has_given_up_ || !is_at_end_) return std::nullopt;
    return std::move(page_);
  }

 private:
  static PageReader& of(void* self) { return *static_cast<PageReader*>(self); }
  static const char* chars(const xmlChar* text) { return reinterpret_cast<const char*>(text); }

  static htmlSAXHandler handlers() {
    htmlSAXHandler on{};
    on.startElement = [](void* self, const xmlChar* name, const xmlChar** attributes) {
      of(self).open(chars(name), attributes);
    };
    on.endElement = [](void* self, const xmlChar* name) { of(self).close(chars(name)); };
    on.characters = on.ignorableWhitespace = [](void* self, const xmlChar* text, int size) {
      of(self).text_.append(chars(text), static_cast<std::size_t>(size));
      of(self).note_event();
    };
    // Scripts and styles, which would otherwise come as characters.
    on.cdataBlock = [](void* self, const xmlChar* /*text*/, int /*size*/) { of(self).note_event(); };
    return on;
  }

  void give_up_if(bool is_unlike_spark) { has_given_up_ = has_given_up_ || is_unlike_spark; }

  void note_event() {
    fed_since_event_ = 0;
    give_up_if(++events_ > most_events);
  }

  int feed(char* buffer, int room) {
    give_up_if(fed_since_event_ > longest_tag || xmlDictSize(names_) > most_names);
    if (has_given_up_) return 0;
    const std::size_t size = unread_.copy(buffer, static_cast<std::size_t>(room));
    unread_.remove_prefix(size);
    fed_since_event_ += size;
    return static_cast<int>(size);
  }

  void open(std::string_view name, const xmlChar** attributes) {
    std::string id;
    std::size_t count = 0;
    for (; attributes != nullptr && attributes[0] != nullptr; attributes += 2, ++count) {
      if (chars(attributes[0]) == std::string_view("id") && attributes[1] != nullptr) id = chars(attributes[1]);
    }
    note_event();
    give_up_if(++depth_ > most_depth || count > most_attributes || (name == "table" && table_ != nullptr));
    is_at_end_ = name == "end-of-page" && unread_.empty() && table_ == nullptr;
    if (table_ == nullptr) end_phrase();
    if (name == "table") {
      table_ = &page_.tables[id];
      headings_.clear();
      give_up_if(page_.tables.size() > most_rows);
    } else if (name == "th" || name == "td") {
      text_.clear();
    }
  }

  void close(std::string_view name) {
    if (depth_ > 0) --depth_;
    if (table_ == nullptr) {
      end_phrase();
    } else if (name == "th") {
      // A no-break space and an arrow follow the heading that is sorted by.
      text_.resize(std::min(text_.size(), text_.find("\u00a0")));
      headings_.push_back(take_text());
      give_up_if(headings_.size() > most_columns || headings_.back().size() > longest_heading);
    } else if (name == "td") {
      cells_.push_back(take_text());
      give_up_if(cells_.size() > most_columns);
    } else if (name == "tr" || name == "table") {
      end_row();
      text_.clear();
      if (name == "table") table_ = nullptr;
    }
  }

  void end_phrase() {
    if (std::string phrase = take_text(); !phrase.empty()) page_.phrases.push_back(std::move(phrase));
    give_up_if(page_.phrases.size() > most_rows);
  }

  void end_row() {
    if (cells_.empty() || has_given_up_) return;
    Row& row = table_->emplace_back();
    for (std::size_t column = 0; column < std::min(cells_.size(), headings_.size()); ++column)
      row[headings_[column]] = std::move(cells_[column]);
    cells_.clear();
    give_up_if(++rows_ > most_rows);
  }

  std::string take_text() { return text::collapse_spaces(std::exchange(text_, {})); }

  std::string html_;
  std::string_view unread_;
  std::size_t fed_since_event_ = 0;
  xmlDict* names_ = nullptr;
  std::size_t events_ = 0;
  std::size_t depth_ = 0;
  std::size_t rows_ = 0;
  bool has_given_up_ = false;
  bool is_at_end_ = false;

  Page page_;
  std::vector<Row>* table_ = nullptr;  // The one that is open.
  std::vector<std::string> headings_;
  std::vector<std::string> cells_;
  std::string text_;
};

}  // namespace

bool Page::mentions(std::string_view words) const {
  return std::ranges::any_of(phrases, [&](const std::string& phrase) { return text::contains(phrase, words); });
}

std::optional<std::int64_t> Page::number_before(std::string_view words) const {
  std::optional<std::int64_t> largest;
  for (const std::string_view phrase : phrases) {
    const std::size_t at = phrase.find(words);
    if (at == std::string_view::npos) continue;
    const std::string_view before = phrase.substr(0, at);
    largest = std::max(largest, text::to_integer(before.substr(before.find_last_not_of(digits) + 1)));
  }
  return largest;
}

std::optional<std::int64_t> Page::number_after(std::string_view words) const {
  std::optional<std::int64_t> largest;
  for (const std::string_view phrase : phrases) {
    const std::size_t at = phrase.find(words);
    if (at == std::string_view::npos) continue;
    const std::string_view after = phrase.substr(at + words.size());
    largest = std::max(largest, text::to_integer(after.substr(0, after.find_first_not_of(digits))));
  }
  return largest;
}

std::string Page::value_of(std::string_view label) const {
  const auto found = std::ranges::find(phrases, label);
  return std::distance(found, phrases.end()) > 1 ? *std::next(found) : "";
}

const std::vector<Row>& Page::table(const std::string& id) const {
  static const std::vector<Row> none;
  const auto found = tables.find(id);
  return found == tables.end() ? none : found->second;
}

std::optional<Page> read_page(std::string_view html) {
  constexpr std::string_view last_tag = "</html>";
  html = text::trim(html);
  // libxml2 would report a bad encoding on stderr.
  if (!html.ends_with(last_tag) || !utf8::is_valid(html.begin(), html.end())) return std::nullopt;
  html.remove_suffix(last_tag.size());
  return PageReader(html).read();
}

std::string cell(const Row& row, const std::string& heading) {
  const auto found = row.find(heading);
  return found == row.end() ? "" : found->second;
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
