#pragma once

#include <string>
#include <string_view>

#include "sparkops/base/json.hpp"

/// Masks credentials in what we print.
namespace sparkops::redact {

inline constexpr std::string_view mask = "***";

/// Whether a setting, flag or variable of this name holds a credential.
bool is_sensitive(std::string_view name);

/// Free text: masks URL passwords, bearer tokens, `name=value`, `"name":"value"` and `--name value`.
std::string text(std::string_view text);
/// The value of a named setting: all of it if the name is sensitive, and otherwise as free text.
std::string value(std::string_view name, std::string_view value);
/// A whole object or any part of one: settings, env, args, Secret data and embedded documents.
Json document(Json value);

}  // namespace sparkops::redact
