#include "sparkops/base/json_skim.hpp"

#include "sparkops/base/error.hpp"

namespace sparkops::json {
namespace {

class Skimmer {
 public:
  explicit Skimmer(std::string_view text) : text_(text) {}

  bool take(char expected) {
    skip_space();
    const bool found = peek() == expected;
    if (found) ++at_;
    return found;
  }

  void require(char expected) {
    if (!take(expected)) fail();
  }

  std::string_view value() {
    skip_space();
    const std::size_t start = at_;
    if (peek() == '"') {
      at_ = closing_quote(at_) + 1;
    } else if (peek() == '{' || peek() == '[') {
      at_ = closing_bracket(at_) + 1;
    } else {
      at_ = std::min(text_.find_first_of(",]} \t\r\n", at_), text_.size());
    }
    if (at_ == start) fail();
    return text_.substr(start, at_ - start);
  }

  [[noreturn]] static void fail() { throw Error(Fault::Input, "", "the server's answer is not JSON, or is cut short"); }

 private:
  [[nodiscard]] char peek() const {
    if (at_ >= text_.size()) fail();
    return text_[at_];
  }

  void skip_space() {
    while (peek() == ' ' || peek() == '\n' || peek() == '\t' || peek() == '\r') ++at_;
  }

  [[nodiscard]] std::size_t closing_quote(std::size_t at) const {
    for (;;) {
      at = text_.find('"', at + 1);
      if (at == std::string_view::npos) fail();
      std::size_t backslashes = 0;
      while (text_[at - backslashes - 1] == '\\') ++backslashes;
      if (backslashes % 2 == 0) return at;
    }
  }

  [[nodiscard]] std::size_t closing_bracket(std::size_t at) const {
    for (int depth = 0; at < text_.size(); ++at) {
      const char character = text_[at];
      if (character == '"') {
        at = closing_quote(at);
      } else if (character == '{' || character == '[') {
        ++depth;
      } else if ((character == '}' || character == ']') && --depth == 0) {
        return at;
      }
    }
    fail();
  }

  std::string_view text_;
  std::size_t at_ = 0;
};

}  // namespace

void skim_object(std::string_view text, const std::function<void(std::string_view, std::string_view)>& visit) {
  Skimmer skimmer(text);
  skimmer.require('{');
  if (skimmer.take('}')) return;
  do {
    const std::string_view key = skimmer.value();
    if (!key.starts_with('"')) Skimmer::fail();
    skimmer.require(':');
    visit(key.substr(1, key.size() - 2), skimmer.value());
  } while (skimmer.take(','));
  skimmer.require('}');
}

void skim_array(std::string_view text, const std::function<void(std::string_view)>& visit) {
  if (text == "null") return;
  Skimmer skimmer(text);
  skimmer.require('[');
  if (skimmer.take(']')) return;
  do {
    visit(skimmer.value());
  } while (skimmer.take(','));
  skimmer.require(']');
}

}  // namespace sparkops::json
