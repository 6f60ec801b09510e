#include <algorithm>

#include "sparkops/base/redact.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/mask/mask.hpp"

namespace sparkops::mask {
namespace {

constexpr std::string_view hidden = "(not shown)";

/// A number, a version, a size or a duration. A longer run of digits may be a PIN or an account.
bool is_amount(std::string_view value) {
  constexpr std::size_t most_digits = 7;
  if (value.starts_with('-')) value.remove_prefix(1);
  const std::size_t digits = std::min(value.find_first_not_of("0123456789."), value.size());
  return digits > 0 && digits <= most_digits &&
         text::is_one_of(text::lower(value.substr(digits)),
                         {"",   "%",  "k",  "m",  "g",  "t",  "b", "kb",  "mb", "gb",
                          "tb", "ki", "mi", "gi", "ti", "ms", "s", "min", "h",  "d"});
}

bool is_one_name(std::string_view value) {
  return value.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-/:*") ==
         std::string_view::npos;
}

bool is_image(std::string_view path, std::string_view value) {
  const std::string name = text::lower(path.substr(0, path.find_last_not_of(']') + 1));
  return (name.ends_with("image") || name.starts_with("the image") || name.starts_with("images")) &&
         is_one_name(value.substr(0, value.find("@sha256:")));
}

/// Whether the field is one of Kubernetes' own, whose values are names of objects or words from a fixed list.
bool is_kubernetes_own(std::string_view path) {
  const bool is_free_form =
      text::contains_any(path, {"env[", "env.", "envVars", "Conf", "annotations", "Params", "args", "arguments",
                                "command", "data.", "data[", "httpHeaders", "volumeAttributes", "options", "Options"});
  const std::string_view leaf = path.substr(path.rfind('.') + 1);
  if (text::contains(path, "].valueFrom.") || path.ends_with("].name")) return true;
  if (!is_free_form && text::contains_any(path, {"abels[", "abels.", "elector[", "elector."})) return true;
  return !is_free_form &&
         (leaf.ends_with("Name") || leaf.ends_with("Policy") || leaf.ends_with("Type") || leaf.ends_with("Version") ||
          text::is_one_of(leaf, {"name", "namespace", "kind", "type", "mode", "host", "hosts", "hostnames", "path",
                                 "mountPath", "subPath", "protocol", "appProtocol", "effect", "operator",
                                 "serviceAccount", "targetPort", "medium", "mainClass"}));
}

Json harmless_part(const std::string& path, const Json& value, bool is_part) {
  if (value.is_structured()) {
    Json shown = value;
    for (const auto& [key, child] : json::fields(value)) shown[key] = harmless_part(path + "." + key, child, is_part);
    for (std::size_t index = 0; value.is_array() && index < value.size(); ++index)
      shown[index] = harmless_part(value[index].is_object() ? path + "[]" : path, value[index], is_part);
    return shown;
  }
  const std::string words = json::display(value);
  const bool is_harmless = redact::is_switch(words) || is_amount(words) || is_image(path, words) ||
                           text::is_one_of(words, {redact::mask, "*** (before)", "*** (after)"}) ||
                           (!is_part && is_kubernetes_own(path) && is_one_name(words));
  return is_harmless ? value : Json(hidden);
}

void add_credentials(const Json& value, const Json& masked, std::set<std::string>& found) {
  if (value.is_string() && masked == redact::mask) found.insert(json::text(value));
  for (const auto& [key, child] : json::fields(value)) add_credentials(child, json::member(masked, key), found);
  for (std::size_t index = 0; value.is_array() && index < std::min(value.size(), json::list(masked).size()); ++index)
    add_credentials(value[index], masked[index], found);
}

}  // namespace

Json public_document(const Json& object) {
  return harmless_part("", document(object), false);
}

std::set<std::string> credentials_in(const Json& object) {
  std::set<std::string> found;
  add_credentials(object, document(object), found);
  return found;
}

std::string in_public(std::string_view path, const std::string& masked, bool is_part) {
  // The keys of a variable's or a setting's JSON are the user's own text too.
  const bool may_be_structure =
      !is_part && !path.ends_with(".value") && !text::contains_any(path, {"Conf", "annotations", "Params"});
  const Json structure =
      may_be_structure && text::starts_with_any(masked, {"{", "["}) ? json::parse_or_null(masked) : Json();
  return json::display(harmless_part(std::string(path), structure.is_null() ? Json(masked) : structure, is_part));
}

}  // namespace sparkops::mask
