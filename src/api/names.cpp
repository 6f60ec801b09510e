#include "sparkops/api/names.hpp"

#include <algorithm>
#include <cctype>

#include "sparkops/base/crypto.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::api {
namespace {

bool is_label_character(char character) {
  return (character >= 'a' && character <= 'z') || (character >= '0' && character <= '9') || character == '-';
}

bool holds(const Json& expression, const StringMap& labels) {
  const auto label = labels.find(json::text(expression, "key"));
  const std::vector<std::string> values = json::strings(expression, "values");
  const bool listed = label != labels.end() && std::ranges::find(values, label->second) != values.end();
  const std::string operation = json::text(expression, "operator");
  if (operation == "In") return listed;
  if (operation == "NotIn") return !listed;
  return (operation == "Exists") == (label != labels.end());
}

}  // namespace

bool is_dns_label(std::string_view name) {
  return !name.empty() && name.size() <= 63 && std::ranges::all_of(name, is_label_character) &&
         !name.starts_with('-') && !name.ends_with('-');
}

bool is_dns_name(std::string_view name) {
  const auto is_part = [](const std::string& part) {
    return !part.empty() && std::ranges::all_of(part, is_label_character) && !part.starts_with('-') &&
           !part.ends_with('-');
  };
  return !name.empty() && name.size() <= 253 && std::ranges::all_of(text::split(name, '.'), is_part);
}

bool is_qualified_name(std::string_view key) {
  const std::size_t slash = key.find('/');
  if (slash != std::string_view::npos && !is_dns_name(key.substr(0, slash))) return false;
  std::string name = text::lower(slash == std::string_view::npos ? key : key.substr(slash + 1));
  std::ranges::replace_if(name, [](char character) { return character == '_' || character == '.'; }, '-');
  return is_dns_label(name);
}

std::string fitted_name(std::string_view name, std::size_t longest) {
  constexpr std::size_t hash_size = 8;
  std::string fitted = text::lower(name);
  std::ranges::replace_if(fitted, [](char character) { return !is_label_character(character); }, '-');
  if (fitted.empty() || std::isalpha(static_cast<unsigned char>(fitted[0])) == 0) fitted.insert(0, 1, 's');
  if (fitted == name && fitted.size() <= longest) return fitted;
  return fitted.substr(0, longest - hash_size - 1) + "-" + crypto::sha256_hex(name).substr(0, hash_size);
}

std::string label_selector(const StringMap& labels) {
  std::vector<std::string> terms;
  for (const auto& [key, value] : labels) terms.push_back(key + "=" + value);
  return text::join(terms, ",");
}

bool selects(const Json& selector, const StringMap& labels) {
  return selector.is_object() && std::ranges::includes(labels, json::string_map(selector, "matchLabels")) &&
         std::ranges::all_of(json::list(selector, "matchExpressions"),
                             [&](const Json& expression) { return holds(expression, labels); });
}

}  // namespace sparkops::api
