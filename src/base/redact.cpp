#include "sparkops/base/redact.hpp"

#include <algorithm>
#include <cctype>

#include "sparkops/base/text.hpp"

namespace sparkops::redact {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

bool is_name_character(char character) {
  return std::isalnum(static_cast<unsigned char>(character)) != 0 || character == '_' || character == '.' ||
         character == '-';
}

struct Span {
  std::size_t begin = 0;
  std::size_t end = 0;
};

/// The value that starts at `begin`: up to its closing quote, or else to the next delimiter.
Span value_at(std::string_view text, std::size_t begin) {
  if (begin < text.size() && (text[begin] == '"' || text[begin] == '\'')) {
    std::size_t end = begin + 1;
    while (end < text.size() && text[end] != text[begin]) end += text[end] == '\\' ? 2U : 1U;
    return {begin + 1, std::min(end, text.size())};
  }
  return {begin, std::min(text.find_first_of(" \t\r\n&;\"'", begin), text.size())};
}

/// The rest of a URL, or of a connection string.
std::string_view address_at(std::string_view text, std::size_t begin) {
  return text.substr(begin, text.find_first_of(" \t\r\n\"'?", begin) - begin);
}

/// In "scheme://user:password@host" or "https://token@host", given what follows the two slashes.
Span url_credential(std::string_view text, std::string_view scheme, std::size_t authority) {
  const std::string_view rest = address_at(text, authority);
  const std::size_t at = rest.rfind('@');
  const std::size_t colon = rest.find(':');
  if (at == nowhere) return {};
  const std::string_view password = colon < at ? rest.substr(colon + 1, at - colon - 1) : "";
  if (colon < rest.find('/') && !text::is_one_of(password, {"", "x-oauth-basic"}))
    return {authority + colon + 1, authority + at};
  // Elsewhere a name alone is no credential: abfss://container@account, ssh://git@host.
  const std::size_t user_end = rest.substr(0, rest.find('/')).rfind('@');
  if (user_end == nowhere || !text::is_one_of(text::lower(scheme), {"http", "https"})) return {};
  return {authority, authority + user_end};
}

/// In "jdbc:oracle:thin:user/password@host", given what follows "oracle". The password may be in quotes.
Span oracle_password(std::string_view text, std::size_t begin) {
  const std::string_view rest = text.substr(begin, text.find_first_of(" \t\r\n", begin) - begin);
  const std::size_t slash = rest.find('/');
  if (slash >= rest.find('@') || rest.find('@') == nowhere || rest.starts_with("://")) return {};
  return {begin + slash + 1, begin + rest.rfind('@')};
}

/// In "name: value", as YAML and HTTP headers have it. Unless in quotes, the value is the rest of its line.
Span after_colon(std::string_view text, std::size_t end) {
  if (text.substr(end).starts_with("':") || text.substr(end).starts_with("\":")) ++end;
  if (!text.substr(end).starts_with(": ")) return {};
  const std::size_t begin = std::min(text.find_first_not_of(' ', end + 1), text.size());
  if (text::starts_with_any(text.substr(begin), {"\"", "'"})) return value_at(text, begin);
  const Span line{begin, std::min(text.find_first_of("\r\n", begin), text.size())};
  return text::is_one_of(text.substr(begin, line.end - begin), {"true", "false"}) ? Span{} : line;
}

/// The credential that follows the name which ends at `end`. Empty where there is none.
Span credential_after(std::string_view text, std::string_view name, std::size_t end) {
  const std::string_view rest = text.substr(end);
  if (rest.starts_with("://")) return url_credential(text, name, end + 3);
  if (rest.starts_with("\\://")) return url_credential(text, name, end + 4);  // As Java writes properties.
  if (name == "oracle" && text::starts_with_any(rest, {":", "\\:"})) return oracle_password(text, end);
  if (name == "Bearer" && rest.starts_with(' ')) return value_at(text, end + 1);

  std::size_t gap = 0;
  if (rest.starts_with('=')) gap = 1;
  if (rest.starts_with("\\=") || rest.starts_with("\":\"")) gap = 2;
  if (rest.starts_with("\": \"")) gap = 3;
  const bool takes_value = name.starts_with("--") && name != "--rotate-token";  // Our own switch, in our own hints.
  if (takes_value && rest.starts_with(' ') && !rest.starts_with(" -")) gap = 1;
  return gap > 0 && is_sensitive(name) ? value_at(text, end + gap) : Span{};
}

/// In a message, "demo-token: not found" names an object and a cause.
enum class Source { Message, Spec };

std::string masked_text(std::string_view text, Source source) {
  std::string masked;
  std::size_t copied = 0;
  for (std::size_t at = 0; at < text.size();) {
    std::size_t end = at;
    while (end < text.size() && is_name_character(text[end])) ++end;
    const std::string_view name = text.substr(at, end - at);
    Span credential = name.empty() ? Span{} : credential_after(text, name, end);
    if (const Span line = source == Source::Spec && !name.empty() ? after_colon(text, end) : Span{};
        line.end > 0 && is_sensitive(name))
      credential = line;
    if (credential.end > credential.begin) {
      masked.append(text.substr(copied, credential.begin - copied)).append(mask);
      copied = credential.end;
    }
    at = std::max({at + 1, end, credential.end});
  }
  return masked.append(text.substr(copied));
}

/// An argument, or a line of a properties file. All of it after "name=" is the value, spaces included.
std::string argument(std::string_view line) {
  const auto [name, rest] = text::cut(line, '=');
  const bool assigns = !rest.empty() && std::ranges::all_of(name, is_name_character);
  return assigns ? name + "=" + value(name, rest) : masked_text(line, Source::Spec);
}

void mask_list(Json& items) {
  bool follows_flag = false;
  for (Json& item : items) {
    const std::string word = json::text(item);
    item = follows_flag && item.is_string() && !word.starts_with("--") ? Json(mask) : document(std::move(item));
    follows_flag = word.starts_with('-') && !text::contains(word, "=") && is_sensitive(word);
  }
}

void mask_object(Json& object) {
  const bool is_secret = json::text(object, "kind") == "Secret";
  const bool named_sensitive = is_sensitive(json::text(object, "name"));
  for (auto& [key, child] : object.get_ref<Json::object_t&>()) {
    if (is_secret && (key == "data" || key == "stringData") && child.is_object()) {
      for (Json& entry : child) entry = mask;
    } else if ((child.is_string() || child.is_number()) && (is_sensitive(key) || (key == "value" && named_sensitive))) {
      child = mask;
    } else if (key.ends_with(".properties") && child.is_string()) {
      std::vector<std::string> lines = text::split(json::text(child), '\n');
      for (std::string& line : lines) line = argument(line);
      child = text::join(lines, "\n");
    } else {
      if (is_sensitive(key) && child.contains("value")) child["value"] = mask;
      child = document(std::move(child));
    }
  }
}

}  // namespace

bool is_sensitive(std::string_view name) {
  std::string letters = text::lower(name);
  const bool ends_in_key = letters.ends_with(".key") || letters.ends_with("_key") || letters.ends_with("-key");
  std::erase_if(letters, [](char character) { return character == '.' || character == '_' || character == '-'; });
  // These name a Secret, and do not hold one.
  if (text::contains_any(letters, {"secretname", "secretref", "secretkeyref", "pullsecrets", "tlssecret"}))
    return false;
  const bool ends_in_pass = letters.ends_with("pass") && !letters.ends_with("bypass");
  return ends_in_key || ends_in_pass || letters == "sig" ||
         text::contains_any(
             letters, {"secret", "password", "passwd", "pwd", "passphrase", "token", "credential", "apikey",
                       "accesskey", "accountkey", "privatekey", "authorization", "jaas", "signature", "azuresas"});
}

std::string text(std::string_view text) {
  return masked_text(text, Source::Message);
}

std::string value(std::string_view name, std::string_view value) {
  return is_sensitive(name) ? std::string(mask) : masked_text(value, Source::Spec);
}

Json document(Json value) {
  if (value.is_string()) return argument(json::text(value));
  if (value.is_array()) mask_list(value);
  if (value.is_object()) mask_object(value);
  return value;
}

}  // namespace sparkops::redact
