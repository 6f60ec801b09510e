#include <algorithm>

#include "mask/embedded.hpp"
#include "sparkops/base/error.hpp"
#include "sparkops/base/redact.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/manifest/yaml.hpp"
#include "sparkops/mask/mask.hpp"

namespace sparkops::mask {
namespace {

bool is_name(std::string_view word) {
  return !word.empty() && std::ranges::all_of(word, [](unsigned char character) {
    return std::isalnum(character) != 0 ||
           std::string_view("_.-/").find(static_cast<char>(character)) != std::string_view::npos;
  });
}

/// A script may happen to be valid YAML, with whole commands for keys.
bool has_only_names(const Json& value) {
  return std::ranges::all_of(json::list(value), has_only_names) &&
         std::ranges::all_of(json::fields(value),
                             [](const auto& field) { return is_name(field.first) && has_only_names(field.second); });
}

/// Kubernetes' own fields that say where a credential is kept.
bool is_reference(const std::string& key, const Json& value, int level) {
  if (!value.is_structured()) return false;
  return json::fields(value).contains("valueFrom") || json::fields(value).contains("secretKeyRef") ||
         (level == 0 && text::is_one_of(key, {"secret", "secrets", "serviceAccountToken"}));
}

Json under(const std::string& key, Json value, int level) {
  // A name in brackets is that of an item in a list, which speaks for itself.
  if (key.starts_with('[') || !redact::is_sensitive(key) || is_reference(key, value, level))
    return masked(std::move(value), level);
  const bool is_plain =
      json::is_blank(value) || value.is_boolean() || (value.is_string() && redact::is_switch(json::text(value)));
  return is_plain ? value : Json(redact::mask);
}

Json masked_string(const std::string& text, int level) {
  const Json embedded = level < deepest_embedding ? embedded_in(text) : Json();
  const Json shown = embedded.is_null() ? embedded : masked(embedded, level + 1);
  // Rewriting the document would drop its comments. So text with nothing to mask by structure is kept, and masked as
  // text.
  if (shown == embedded) return redact::content(text);
  return text::contains(text::trim(text), "\n") ? manifest::to_yaml(shown) : json::dump(shown);
}

/// All of an argument after "name=" is the value, spaces included.
Json masked_argument(const std::string& word, int level) {
  const auto [name, value] = text::cut(word, '=');
  if (value.empty() || !is_name(name) || text::contains(word, "\n")) return masked_string(word, level);
  if (name == "--user") return redact::content(word);
  const bool is_nested = name == "--conf" && !value.starts_with("--conf");
  return name + "=" + json::text(is_nested ? masked_argument(value, level) : under(name, value, level));
}

void mask_list(Json& items, int level) {
  const bool has_short_flag = std::ranges::any_of(items, [](const Json& item) {
    return text::is_one_of(json::text(item), {"mysql", "mysqldump", "beeline", "login", "sshpass", "redis-cli"});
  });
  std::string flag;
  for (Json& item : items) {
    const std::string word = json::text(item);
    const bool is_password = redact::is_sensitive(flag) || (has_short_flag && text::is_one_of(flag, {"-p", "-a"}));
    if (item.is_structured()) {
      item = masked(std::move(item), level);
    } else if (is_password && !word.starts_with("--") && !redact::is_switch(json::display(item))) {
      item = redact::mask;
    } else if (has_short_flag && word.starts_with("-p") && word != "-p") {
      item = "-p" + std::string(redact::mask);
    } else if (item.is_string()) {
      item = text::is_one_of(flag, {"-u", "--user"}) && !text::contains(word, "\n")
                 ? Json(redact::content("-u '" + word).substr(4))
                 : masked_argument(word, level);
    }
    flag = word.starts_with('-') && is_name(word) ? word : "";
  }
}

void mask_object(Json& object, int level) {
  const bool is_secret = json::text(object, "kind") == "Secret";
  const std::string name = json::text(object, object.contains("name") ? "name" : "key");
  for (auto& [key, child] : object.get_ref<Json::object_t&>()) {
    if (is_secret && (key == "data" || key == "stringData") && child.is_object()) {
      for (Json& entry : child) entry = redact::mask;
    } else {
      child = under(key == "value" ? name : key, std::move(child), level);
    }
  }
}

void find_regexes(const Json& value, std::vector<std::string>& found) {
  constexpr std::string_view setting = "spark.redaction.regex";
  for (const auto& [key, child] : json::fields(value)) {
    if (key == setting) found.push_back(json::text(child));
    find_regexes(child, found);
  }
  for (const Json& item : json::list(value)) find_regexes(item, found);
  if (!value.is_string()) return;
  const std::string_view words = value.get_ref<const std::string&>();
  const std::size_t at = words.find(setting);
  const std::size_t begin =
      at == std::string_view::npos ? at : words.find_first_not_of("=: \t\"'", at + setting.size());
  if (begin != std::string_view::npos)
    found.emplace_back(words.substr(begin, words.find_first_of(" \n\"'", begin) - begin));
}

/// "containers[app].env[A.B].value" has containers, [app], env, [A.B] and value.
std::vector<std::string> steps_of(std::string_view path) {
  std::vector<std::string> steps;
  while (!path.empty()) {
    const std::size_t end = path.starts_with('[') ? path.find(']') : path.find_first_of(".[");
    const std::size_t size = end == std::string_view::npos ? path.size() : end + (path.starts_with('[') ? 1 : 0);
    if (size > 0) steps.emplace_back(path.substr(0, size));
    path.remove_prefix(std::max<std::size_t>(size, 1));
  }
  return steps;
}

}  // namespace

Json embedded_in(const std::string& text) {
  const std::string_view trimmed = text::trim(text);
  Json value = text::starts_with_any(trimmed, {"{", "["}) ? json::parse_or_null(trimmed) : Json();
  if (value.is_null() && text::contains(trimmed, "\n") && text::contains(trimmed, ":")) {
    try {
      std::vector<manifest::Document> documents = manifest::parse(text, "");
      if (documents.size() == 1) value = std::move(documents.front().value);
    } catch (const Error&) {
      return nullptr;
    }
  }
  return value.is_structured() && has_only_names(value) ? value : Json();
}

Json masked(Json value, int level) {
  if (value.is_string()) return masked_string(json::text(value), level);
  if (value.is_array()) mask_list(value, level);
  if (value.is_object()) mask_object(value, level);
  return value;
}

Json document(Json value) {
  const redact::AlsoSensitive jobs_own(redaction_regex(value));
  return masked(std::move(value), 0);
}

Json field(std::string_view path, Json value) {
  std::vector<std::string> steps = steps_of(path);
  if (steps.size() > 1 && steps.back() == "value") steps.pop_back();
  if (steps.empty()) return masked(std::move(value), 0);
  std::string name = steps.back();
  if (name.starts_with('[') && !value.is_object()) name = name.substr(1, name.size() - 2);
  const bool is_reference_field = text::contains_any(path, {".valueFrom", "secretKeyRef", "envSecretKeyRefs"});
  const auto holder = std::find_if(steps.begin(), steps.end() - 1, [&](const std::string& step) {
    return !is_reference_field && !step.starts_with('[') && redact::is_sensitive(step) &&
           !is_reference(step, Json::object(), 0);
  });
  return under(holder == steps.end() - 1 ? name : *holder, std::move(value), 0);
}

std::string redaction_regex(const Json& object) {
  std::vector<std::string> found;
  find_regexes(object, found);
  std::erase(found, "");
  return text::join(found, "|");
}

}  // namespace sparkops::mask
