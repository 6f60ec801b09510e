// Which names stand for credentials.
#include <algorithm>
#include <cctype>

#include "sparkops/base/redact.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::redact {
namespace {

using Words = std::vector<std::string>;

/// The alternatives of the patterns in force.
thread_local std::vector<Words> jobs_own_names;

bool is_alphanumeric(char character) {
  return std::isalnum(static_cast<unsigned char>(character)) != 0;
}

/// "fs.s3a.secretKey" has fs, s3a, secret and key.
Words words_of(std::string_view name) {
  Words words(1);
  for (std::size_t at = 0; at < name.size(); ++at) {
    const bool is_hump = at > 0 && std::isupper(static_cast<unsigned char>(name[at])) != 0 &&
                         std::islower(static_cast<unsigned char>(name[at - 1])) != 0;
    if ((is_hump || !is_alphanumeric(name[at])) && !words.back().empty()) words.emplace_back();
    if (is_alphanumeric(name[at]))
      words.back() += static_cast<char>(std::tolower(static_cast<unsigned char>(name[at])));
  }
  if (words.size() > 1 && words.back().empty()) words.pop_back();
  return words;
}

Words literal_words(std::string_view alternative) {
  Words words(1);
  for (std::size_t at = 0; at < alternative.size(); ++at) {
    const char character = alternative[at];
    if (is_alphanumeric(character)) {
      words.back() += static_cast<char>(std::tolower(static_cast<unsigned char>(character)));
      continue;
    }
    if (std::string_view("?*{").find(character) != std::string_view::npos && !words.back().empty())
      words.back().pop_back();
    // An optional group ends here. It may have held any word but the first, so only that one is relied on.
    if (text::starts_with_any(alternative.substr(at), {")?", ")*"}))
      return words.size() > 1 ? Words{words[0]} : Words();
    if (character == '\\') ++at;
    if (character == '[' || character == '{') at = std::min(alternative.find_first_of("]}", at), alternative.size());
    words.emplace_back();
  }
  return words;
}

bool is_named_by_the_job(std::string_view name) {
  // The fields of Kubernetes' own objects are no settings.
  if (jobs_own_names.empty() || (name.find_first_of("._") == std::string_view::npos && text::upper(name) != name))
    return false;
  return std::ranges::any_of(jobs_own_names, [lower = text::lower(name)](const Words& words) {
    std::size_t at = 0;
    return std::ranges::all_of(
        words, [&](const std::string& word) { return (at = lower.find(word, at)) != std::string::npos; });
  });
}

bool is_about_a_credential(const Words& words, const std::string& letters) {
  const bool counts_tokens = std::ranges::any_of(words, [](const std::string& word) {
    return text::is_one_of(
        word, {"max", "min", "num", "new", "total", "per", "input", "output", "prompt", "eos", "bos", "pad"});
  });
  const bool has_token = std::ranges::any_of(
      words, [](const std::string& word) { return text::contains(word, "token") && !word.starts_with("tokeni"); });
  return (has_token && !counts_tokens) || (letters.ends_with("pass") && !letters.ends_with("bypass")) ||
         text::is_one_of(words.back(), {"auth", "sig", "sas", "pat", "psk", "pw", "dsn", "cookie", "creds", "salt"}) ||
         text::contains_any(letters,
                            {"secret", "password", "passwd", "pwd", "passphrase", "credential", "apikey", "accesskey",
                             "accountkey", "privatekey", "authorization", "jaas", "signature", "azuresas", "userinfo",
                             "connectionstring", "webhook", "licensekey", "otlpheaders"});
}

}  // namespace

AlsoSensitive::AlsoSensitive(std::string_view regex) : earlier_(jobs_own_names.size()) {
  constexpr std::size_t most_alternatives = 64;
  const std::string bare = text::replace_all(text::replace_all(std::string(regex), "(?i)", ""), "(?:", "(");
  for (const std::string& alternative : text::split(bare, '|')) {
    // With too many alternatives, every setting is masked.
    jobs_own_names.push_back(jobs_own_names.size() < most_alternatives ? literal_words(alternative) : Words());
    if (jobs_own_names.size() > most_alternatives) break;
  }
}

AlsoSensitive::~AlsoSensitive() {
  jobs_own_names.resize(earlier_);
}

bool is_sensitive(std::string_view name) {
  if (name.ends_with("redaction.regex")) return false;
  if (is_named_by_the_job(name)) return true;
  const Words words = words_of(name);
  const std::string letters = text::join(words, "");
  // These say where a credential is kept, or how it is used.
  if (text::contains_any(letters, {"secretname", "secretref", "secretkeyref", "pullsecrets", "tlssecret"}) ||
      text::is_one_of(words.back(), {"enabled", "ttl", "timeout", "interval", "length", "limit", "count", "provider"}))
    return false;
  const std::string lower = text::lower(name);
  return lower.ends_with(".key") || lower.ends_with("_key") || lower.ends_with("-key") ||
         is_about_a_credential(words, letters);
}

bool is_switch(std::string_view value) {
  return value.size() < 9 &&
         text::is_one_of(text::lower(value), {"", "true", "false", "none", "null", "token", "external"});
}

}  // namespace sparkops::redact
