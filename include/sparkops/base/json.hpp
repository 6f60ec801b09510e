#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sparkops {

using Json = nlohmann::json;
using StringMap = std::map<std::string, std::string>;

/// JSON kept as text until it is needed, at a tenth of a tree's size. Copies share the text.
class PackedJson {
 public:
  PackedJson() = default;
  explicit PackedJson(std::shared_ptr<const std::string> text) : text_(std::move(text)) {}
  static PackedJson pack(const Json& value);

  /// Null when nothing was packed.
  [[nodiscard]] Json unpack() const;
  [[nodiscard]] std::string_view text() const { return text_ ? std::string_view(*text_) : std::string_view(); }

 private:
  std::shared_ptr<const std::string> text_;
};

/// Readers that never throw or insert: what is missing, or of another type, reads as empty.
/// A path is dotted ("spec.server.cores"), and the empty path is the value itself.
namespace json {

const Json& at(const Json& value, std::string_view path);
/// For a key that may itself contain dots.
const Json& member(const Json& object, std::string_view key);
std::string text(const Json& value, std::string_view path = {});
std::optional<std::int64_t> integer(const Json& value, std::string_view path = {});
std::optional<bool> boolean(const Json& value, std::string_view path = {});
const Json::array_t& list(const Json& value, std::string_view path = {});
const Json::object_t& fields(const Json& value, std::string_view path = {});
std::vector<std::string> strings(const Json& value, std::string_view path = {});
StringMap string_map(const Json& value, std::string_view path = {});

/// The element of an array whose "name" is `name`, or null.
const Json& named(const Json& array, std::string_view name);

/// A string as it is, and anything else as compact JSON. Invalid UTF-8 is replaced.
std::string display(const Json& value);
/// Null when `text` is not JSON.
Json parse_or_null(std::string_view text);

/// Compact JSON. Invalid UTF-8 is replaced.
std::string dump(const Json& value);
/// The path of `key` below `path`: "a.b", or "a[b.c]" for a key that has dots or slashes of its own.
std::string child_path(const std::string& path, std::string_view key);
/// The field at a path, for writing. Whatever is not an object on the way there becomes one.
Json& place(Json& value, std::string_view path);
/// Copies the member `key` of `from` into an object that has none.
void copy_if_missing(Json& into, const Json& from, const std::string& key);
/// Removes the field at a path, if it is there.
void erase(Json& value, std::string_view path);

/// Null, or an empty list or object.
bool is_blank(const Json& value);
/// Drops blank fields at every depth, so that an empty list equals a missing one.
Json without_blanks(Json value);

}  // namespace json
}  // namespace sparkops
