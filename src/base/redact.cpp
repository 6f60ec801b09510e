// One pass over the text. Whatever is searched far ahead is then masked and skipped, so no text is read twice.
#include "sparkops/base/redact.hpp"

#include <algorithm>
#include <cctype>
#include <utility>

#include "sparkops/base/text.hpp"

namespace sparkops::redact {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

bool is_name_character(char character) {
  return std::isalnum(static_cast<unsigned char>(character)) != 0 || character == '_' || character == '.' ||
         character == '-';
}

bool is_among(char character, std::string_view characters) {
  return characters.find(character) != nowhere;
}

/// Whether a word looks like a token of Hugging Face, GitHub, GitLab, OpenAI, AWS, Slack or Google, or like a JWT.
bool has_a_tokens_shape(std::string_view word) {
  constexpr std::size_t shortest = 20;
  return word.size() >= shortest && text::starts_with_any(word, {"hf_", "ghp_", "gho_", "ghs_", "github_pat_", "glpat-",
                                                                 "sk-", "AKIA", "ASIA", "xox", "AIza", "eyJ"});
}

struct Span {
  std::size_t begin = 0;
  std::size_t end = 0;

  explicit operator bool() const { return end > begin; }
};

enum class Source { Message, Content };

class Scanner {
 public:
  Scanner(std::string_view text, Source source) : text_(text), source_(source) {}

  std::string masked() {
    std::string shown;
    std::size_t copied = 0;
    for (std::size_t at = 0; at < text_.size();) {
      if (text_[at] == '\n') begin_line(at + 1);
      if (!is_name_character(text_[at])) {
        ++at;
        continue;
      }
      const Span name{at, skip(at, is_name_character)};
      const Span credential = credential_at(name);
      is_first_on_line_ = is_first_on_line_ && text::is_one_of(view(name), {"-", "export"});
      at = name.end;
      if (!credential || is_switch(view(credential))) continue;
      shown.append(text_.substr(copied, credential.begin - copied)).append(mask);
      for (auto lines = std::ranges::count(view(credential), '\n'); lines > 0; --lines) shown.append("\n").append(mask);
      copied = credential.end;
      at = std::max(at, copied);
    }
    return shown.append(text_.substr(copied));
  }

 private:
  [[nodiscard]] char at(std::size_t place) const { return place < text_.size() ? text_[place] : '\n'; }
  [[nodiscard]] char before(std::size_t place) const { return place > 0 ? text_[place - 1] : '\n'; }
  [[nodiscard]] std::string_view view(Span span) const { return text_.substr(span.begin, span.end - span.begin); }
  [[nodiscard]] std::string_view from(std::size_t place) const { return text_.substr(std::min(place, text_.size())); }
  [[nodiscard]] std::size_t next_of(std::string_view characters, std::size_t place) const {
    return std::min(text_.find_first_of(characters, place), text_.size());
  }
  [[nodiscard]] std::size_t past(std::string_view characters, std::size_t place) const {
    return std::min(text_.find_first_not_of(characters, place), text_.size());
  }
  [[nodiscard]] std::size_t skip(std::size_t place, bool (*holds)(char)) const {
    while (place < text_.size() && holds(text_[place])) ++place;
    return place;
  }

  void begin_line(std::size_t start) {
    indent_ = past(" -", start) - start;
    is_first_on_line_ = true;
    if (before(start - 1) != '\\') takes_password_flag_ = false;
  }

  Span credential_at(Span span) {
    const std::string_view name = view(span);
    const std::string_view rest = from(span.end);
    if (has_a_tokens_shape(name)) return span;
    if (name == "-----BEGIN") return pem_body(span.end);
    if (rest.starts_with("://")) return url_credential(name, span.end + 3);
    if (rest.starts_with("\\://")) return url_credential(name, span.end + 4);  // As Java writes properties.
    if (name == "oracle" && text::starts_with_any(rest, {":", "\\:"})) return oracle_password(span.end);
    if (name == "Bearer" && rest.starts_with(' ')) return word_at(span.end + 1);
    if (text::is_one_of(name, {"-u", "--user"}) && is_among(at(span.end), " =")) return user_password(span.end + 1);
    if (text::is_one_of(name, {"mysql", "mysqldump", "beeline", "login", "sshpass", "redis-cli"}))
      takes_password_flag_ = true;
    if (takes_password_flag_ && text::is_one_of(name, {"-p", "-a"})) return word_at(past(" ", span.end));
    if (takes_password_flag_ && name.starts_with("-p")) return word_at(span.begin + 2);
    if (const Span password = positional_password(span)) return password;

    // "name: DB_PASSWORD, value: x", in YAML, JSON or XML.
    const bool is_named_value = name == "value" && std::exchange(awaits_value_, false);
    if (name == "name" && before(span.begin) != '/') awaits_value_ = false;
    if (!is_named_value && (!is_sensitive(name) || is_reference(span))) return {};
    const Span value = value_after(span);
    awaits_value_ = !value && source_ == Source::Content;
    return value;
  }

  /// A password that only its position marks: in a .netrc, after `wandb login`, and in a pipe to --password-stdin.
  [[nodiscard]] Span positional_password(Span span) const {
    constexpr std::size_t longest_pipe = 400;
    const std::string_view name = view(span);
    const std::size_t next = past(" ", span.end);
    if (next == span.end || source_ != Source::Content) return {};
    if (name == "password" && takes_password_flag_ && !is_among(at(next), "=:")) return word_at(next);
    if (name == "wandb" && from(next).starts_with("login ") && at(next + 6) != '-') return word_at(next + 6);
    if (name != "echo") return {};
    std::string_view line = from(next).substr(0, longest_pipe);
    line = line.substr(0, line.find('\n'));
    const std::size_t pipe = line.find('|');
    return pipe != nowhere && text::contains(line.substr(pipe), "--password-stdin") ? Span{next, next + pipe} : Span{};
  }

  /// "$TOKEN", a path, a closing tag, or one of our own flags in our own hints.
  [[nodiscard]] bool is_reference(Span name) const {
    const bool is_expanded = before(name.begin) == '$' || (is_among(before(name.begin), "{(") &&
                                                           before(name.begin - 1) == '$' && at(name.end) != ':');
    return is_expanded || (before(name.begin) == '/' && at(name.end) != '=') ||
           (source_ == Source::Message && text::is_one_of(view(name), {"--auth", "--rotate-token"}));
  }

  [[nodiscard]] Span value_after(Span span) const {
    const std::string_view name = view(span);
    const std::size_t closed = past("\\\"']", span.end);
    const bool is_quoted = is_among(before(span.begin), "\"'") && closed > span.end;
    const std::size_t sign = past(" \t", at(closed) == '=' || is_quoted ? closed : span.end);
    const bool is_spaced = sign > span.end && is_among(before(sign), " \t");
    const bool is_setting = source_ == Source::Content && is_first_on_line_ && !name.starts_with('-') &&
                            (is_spaced || text::contains(name, "."));
    if (at(sign) == '=') {
      const std::size_t begin = is_spaced || is_setting || is_quoted ? past("=> \t", sign) : sign + 1;
      return is_setting || at(begin) == '\n' ? line_at(begin, is_spaced) : word_at(begin);
    }
    if (at(sign) == ':' && is_quoted) return word_at(past(" \t\r\n", sign + 1));
    if (at(sign) == ':' && source_ == Source::Content) return line_at(past(" \t", sign + 1), true);
    if (at(sign) == '>' && before(span.begin) == '<') return {sign + 1, next_of("<", sign)};
    const std::size_t argument = past(" \t", sign + 1);
    if (at(sign) == ',' && is_quoted && is_among(at(argument), "\"'") && !from(argument + 1).starts_with("value"))
      return word_at(argument);
    return is_spaced ? value_after_space(name, sign, is_setting) : Span{};
  }

  [[nodiscard]] Span value_after_space(std::string_view name, std::size_t begin, bool is_setting) const {
    if (text::starts_with_any(from(begin), {"\\\n", "\\\r\n"})) begin = past(" \t\r\n", begin + 1);
    if (is_among(at(begin), "-|&;<>\r\n")) return {};
    if (name.starts_with('-') || (source_ == Source::Content && is_among(at(begin), "\"'"))) return word_at(begin);
    if (is_setting) return line_at(begin, false);
    return source_ == Source::Content && name.find_first_of("._") != nowhere ? word_at(begin) : Span{};
  }

  /// The rest of a line, and the lines that continue it: after a backslash, or as YAML's do, by standing further in.
  [[nodiscard]] Span line_at(std::size_t begin, bool follows_indent) const {
    const bool is_empty = is_among(at(begin), "\r\n");
    const Span quoted = is_among(at(begin), "\"'") ? word_at(begin) : Span{begin, begin};
    // YAML doubles a quote to escape it.
    if (quoted && at(quoted.end + 1) != at(begin)) return quoted;
    std::size_t end = next_of("\r\n", quoted.end);
    for (std::size_t start = next_of("\n", end) + 1; start < text_.size();) {
      const std::size_t first = past(" \t\r", start);
      const bool is_item = is_empty && first - start == indent_ && at(first) == '-';
      const bool goes_on = before(end) == '\\' || (follows_indent && (first - start > indent_ || is_item));
      if (!goes_on && at(first) != '\n') break;
      if (at(first) != '\n') end = next_of("\r\n", first);
      start = next_of("\n", first) + 1;
    }
    return {begin, end};
  }

  /// What a shell, a URL's query or JSON would take for one value. Its quotes may be escaped, as in JSON within JSON.
  [[nodiscard]] Span word_at(std::size_t begin) const {
    const std::size_t quote = past("\\", begin);
    if (is_among(at(quote), "\"'")) return quoted_at({begin, quote + 1});
    int depth = 0;
    std::size_t end = begin;
    for (; end < text_.size() && (depth > 0 || !ends_a_word(end)); ++end) {
      if (text_[end] == '\\' && !is_among(at(end + 1), "\"'"))
        end = is_among(at(end + 1), "\r\n") ? past(" \t\r\n", end + 1) : end + 1;
      if (is_among(at(end), "({[") && (depth > 0 || end == begin || before(end) == '$')) ++depth;
      if (is_among(at(end), ")}]") && depth > 0) --depth;
    }
    return {begin, std::min(end, text_.size())};
  }

  [[nodiscard]] bool ends_a_word(std::size_t place) const {
    const char character = text_[place];
    if (is_among(character, "\"'`")) return is_among(at(place + 1), " \t\r\n,.;)}]");
    if (!is_among(character, "&;")) return is_among(character, " \t\r\n");
    const std::size_t next = skip(place + 1, is_name_character);
    return at(next) == '=' || (next == place + 1 && is_among(at(next), " \t\r\n&\"'"));
  }

  [[nodiscard]] Span quoted_at(Span opening) const {
    const bool is_triple =
        opening.end - opening.begin == 1 && from(opening.begin).starts_with(std::string(3, at(opening.begin)));
    if (is_triple) opening.end += 2;
    std::size_t end = opening.end;
    while (end < text_.size() && !from(end).starts_with(view(opening)))
      end = text_[end] == '\\' ? past("\\", end) + ((past("\\", end) - end) % 2) : end + 1;
    return {opening.end, std::min(end, text_.size())};
  }

  [[nodiscard]] Span pem_body(std::size_t place) const {
    constexpr std::size_t longest_label = 40;
    const std::string_view label = from(place).substr(0, longest_label);
    const std::size_t dashes = label.find("-----");
    if (dashes == nowhere || !text::contains(label.substr(0, dashes), "PRIVATE")) return {};
    return {place + dashes + 5, std::min(text_.find("-----END", place), text_.size())};
  }

  /// The last "@" of the word that holds `place`, if it comes later. Many URLs may share one word.
  std::size_t last_at_sign(std::size_t place) {
    if (place >= word_end_) {
      word_end_ = next_of(" \t\r\n\"'", place);
      const std::size_t found = view({place, word_end_}).rfind('@');
      last_at_sign_ = found == nowhere ? 0 : place + found;
    }
    return last_at_sign_ >= place ? last_at_sign_ : nowhere;
  }

  /// In "scheme://user:password@host" or "https://token@host", given what follows the two slashes.
  Span url_credential(std::string_view scheme, std::size_t authority) {
    const std::size_t at_sign = last_at_sign(authority);
    if (at_sign == nowhere) return {};
    const std::size_t path = next_of("/?# \t\r\n", authority);
    const std::size_t colon = authority + std::min(view({authority, path}).find(':'), path - authority);
    const bool is_port = path < at_sign && past("0123456789", colon + 1) == path;
    if (colon < path && colon < at_sign && !is_port &&
        !text::is_one_of(view({colon + 1, at_sign}), {"", "x-oauth-basic"}))
      return {colon + 1, at_sign};
    // Elsewhere a name alone is no credential: abfss://container@account, ssh://git@host.
    const std::size_t user_end = view({authority, path}).rfind('@');
    if (user_end == nowhere || !text::is_one_of(text::lower(scheme), {"http", "https"})) return {};
    return {authority, authority + user_end};
  }

  /// In "jdbc:oracle:thin:user/password@host", given what follows "oracle". The password may be in quotes.
  [[nodiscard]] Span oracle_password(std::size_t begin) const {
    constexpr std::size_t longest = 300;
    std::string_view rest = from(begin).substr(0, longest);
    rest = rest.substr(0, rest.find_first_of(" \t\r\n"));
    const std::size_t slash = rest.find('/');
    if (slash >= rest.find('@') || rest.find('@') == nowhere || rest.starts_with("://")) return {};
    return {begin + slash + 1, begin + rest.rfind('@')};
  }

  /// In curl's "user:password".
  [[nodiscard]] Span user_password(std::size_t begin) const {
    const bool is_quoted = is_among(at(begin), "\"'");
    std::size_t colon = skip(begin + (is_quoted ? 1 : 0), is_name_character);
    if (at(colon) == '@') colon = skip(colon + 1, is_name_character);
    if (at(colon) != ':' || text::is_one_of(view({begin + (is_quoted ? 1 : 0), colon}), {"jdbc", "http", "https"}))
      return {};
    return {colon + 1, word_at(begin).end};
  }

  std::string_view text_;
  Source source_;
  std::size_t indent_ = past(" -", 0);
  bool is_first_on_line_ = true;
  bool takes_password_flag_ = false;  // The command on this line takes a password after -p.
  bool awaits_value_ = false;
  std::size_t word_end_ = 0;
  std::size_t last_at_sign_ = 0;
};

}  // namespace

std::string text(std::string_view message) {
  return Scanner(message, Source::Message).masked();
}

std::string content(std::string_view text) {
  return Scanner(text, Source::Content).masked();
}

}  // namespace sparkops::redact
