#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "sparkops/base/json.hpp"

/// Masks credentials by structure, also where YAML, JSON, properties or arguments are embedded in a string.
namespace sparkops::mask {

/// A whole object or any part of one.
Json document(Json value);
/// The value of the field at a path, such as "containers[app].env[DB_PASSWORD].value".
Json field(std::string_view path, Json value);
/// The spark.redaction.regex that an object has anywhere, for redact::AlsoSensitive. Several are joined.
std::string redaction_regex(const Json& object);

/// One field, argument or line within a value.
struct Part {
  std::string place;  // Follows the value's own path: ".applications[chat].num_replicas", ", line 3".
  std::optional<std::string> before;
  std::optional<std::string> after;

  friend bool operator==(const Part&, const Part&) = default;
};

/// What differs within the two values of the field at `path`, masked. None where they are best shown whole.
std::vector<Part> changed_parts(std::string_view path, const Json& before, const Json& after);
/// Two masks that stand for different values must not read the same.
void tell_apart(std::optional<std::string>& before, std::optional<std::string>& after);

/// A masked value, for what leaves the cluster. Names will always miss some credentials, so this keeps only what is
/// plainly harmless: by its form, or as a field of Kubernetes' own.
std::string in_public(std::string_view path, const std::string& masked, bool is_part = false);
/// A whole object, with that same masking.
Json public_document(const Json& object);
/// The values that `document` masks in the object, to be looked for where they have no telling name, as in a log.
std::set<std::string> credentials_in(const Json& object);

}  // namespace sparkops::mask
