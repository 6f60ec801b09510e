#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/mark.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <sstream>

#include "manifest/builder.hpp"
#include "manifest/limits.hpp"
#include "manifest/readers.hpp"
#include "manifest/scalar.hpp"
#include "sparkops/base/crypto.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::manifest {
namespace {

/// yaml-cpp lets an unclosed quote swallow the rest of the input. This comment at the end shows when one did.
constexpr std::string_view end_marker = "\n# the end of the input \x7f\n";

class YamlEvents final : public YAML::EventHandler {
 public:
  explicit YamlEvents(Builder& builder) : builder_(builder) {}

  void OnDocumentStart(const YAML::Mark& mark) override {
    builder_.set_line(mark.line + 1);
    // After a stray comma, yaml-cpp starts empty documents at the same place for ever.
    if (mark.pos == document_start_) builder_.fail("unexpected character after the end of the document");
    document_start_ = mark.pos;
  }
  void OnDocumentEnd() override { builder_.end_document(); }
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override { at(mark).add(nullptr, anchor); }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override { at(mark).add_alias(anchor); }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    builder_.set_line(mark.line + 1);
    if (text::contains(value, text::trim(end_marker))) builder_.fail("a quote is never closed");
    if (tag == "?" && value == "<<") return builder_.add_merge_key();
    builder_.add(typed(tag, value), anchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    at(mark).open(Json::array(), anchor);
  }
  void OnSequenceEnd() override { builder_.close(); }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    at(mark).open(Json::object(), anchor);
  }
  void OnMapEnd() override { builder_.close(); }

 private:
  Builder& at(const YAML::Mark& mark) {
    builder_.set_line(mark.line + 1);
    return builder_;
  }

  [[nodiscard]] Json typed(const std::string& tag, const std::string& value) const {
    const std::string type = tag.starts_with("tag:yaml.org,2002:") ? tag.substr(tag.rfind(':') + 1) : "";
    if (type == "binary") {
      const auto bytes = crypto::base64_decode(value);
      if (!bytes) builder_.fail("a !!binary value is not base64");
      return *bytes;
    }
    if (tag != "?" && !text::is_one_of(type, {"int", "float", "bool", "null"})) return value;
    const auto scalar = type_scalar(value);
    if (!scalar) builder_.fail(value + " is not a value that Kubernetes can store", "Quote it, if it is a string.");
    return *scalar;
  }

  Builder& builder_;
  int document_start_ = -1;
};

/// yaml-cpp holds the tokens of a whole bracketed value before it reports any, so brackets are counted first.
void refuse_endless_brackets(std::string_view text, Builder& builder) {
  constexpr int deepest = 10'000;
  constexpr int most_items = 500'000;
  int depth = 0;
  int items = 0;
  int line = 1;
  for (const char character : text) {
    if (character == '\n') ++line;
    if (character == '[' || character == '{') ++depth;
    if (character == ']' || character == '}') depth = std::max(0, depth - 1);
    items = depth == 0 ? 0 : items + (character == ',' ? 1 : 0);
    if (depth > deepest || items > most_items) {
      builder.set_line(line);
      builder.fail(depth > deepest
                       ? fmt::format("is nested deeper than the limit of {} levels", limits::depth)
                       : fmt::format("has more than the limit of {} values in one pair of brackets", most_items));
    }
  }
}

/// A hint for syntax errors whose cause is invisible, and which the parser reports a line late.
std::string syntax_hint(std::string_view text, int line) {
  const std::vector<std::string> lines = text::split(text, '\n');
  for (int number = std::max(1, line - 1); number <= line && number <= std::ssize(lines); ++number) {
    const std::string& content = lines[static_cast<std::size_t>(number - 1)];
    if (content.find('\t') < content.find_first_not_of(" \t"))
      return fmt::format("Line {} is indented with a tab; use spaces.", number);
    if (text::contains(content, "\u00a0")) return fmt::format("Line {} has a no-break space; use a plain one.", number);
    if (content.starts_with("```")) return "Remove the Markdown fence.";
  }
  return "Check the indentation, quotes and brackets at or before that line.";
}

}  // namespace

std::vector<Document> read_yaml(const std::string& text, const std::string& source) {
  Builder builder(source);
  refuse_endless_brackets(text, builder);
  YamlEvents events(builder);
  std::istringstream input(text + std::string(end_marker.substr(text.ends_with('\n') ? 1 : 0)));
  try {
    YAML::Parser parser(input);
    while (parser.HandleNextDocument(events)) {
    }
  } catch (const YAML::Exception& error) {
    const auto last_line = static_cast<int>(std::ranges::count(text::trim(text), '\n')) + 1;
    const int line = std::clamp(error.mark.line + 1, 1, last_line);
    builder.set_line(line);
    builder.fail("not valid YAML: " + error.msg, syntax_hint(text, line));
  }
  return builder.take();
}

}  // namespace sparkops::manifest
