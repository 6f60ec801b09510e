#include "sparkops/base/json.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops {

PackedJson PackedJson::pack(const Json& value) {
  return PackedJson(std::make_shared<const std::string>(json::dump(value)));
}

Json PackedJson::unpack() const {
  return text_ ? json::parse_or_null(*text_) : Json();
}

namespace json {
namespace {

const Json absent;

/// The parser takes any depth, and copying, comparing or printing the value would then overflow the stack. And
/// a tree of tiny values takes some thirty times the memory of its text.
bool is_past_limits(std::string_view text) {
  constexpr int deepest = 500;
  constexpr std::size_t most_values = 2'000'000;
  std::size_t values = 0;
  int depth = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < text.size() && depth <= deepest; ++at) {
    const char character = text[at];
    if (character == '"') in_string = !in_string;
    if (in_string) {
      at += character == '\\' ? 1 : 0;
    } else if (character == '[' || character == '{') {
      ++depth;
      ++values;
    } else if (character == ',') {
      ++values;
    } else if (character == ']' || character == '}') {
      --depth;
    }
  }
  return depth > deepest || values > most_values;
}

}  // namespace

const Json& member(const Json& object, std::string_view key) {
  if (!object.is_object()) return absent;
  const auto& members = object.get_ref<const Json::object_t&>();
  const auto found = members.find(key);
  return found == members.end() ? absent : found->second;
}

const Json& at(const Json& value, std::string_view path) {
  if (path.empty()) return value;
  const std::size_t dot = path.find('.');
  const Json& child = member(value, path.substr(0, dot));
  return dot == std::string_view::npos ? child : at(child, path.substr(dot + 1));
}

std::string text(const Json& value, std::string_view path) {
  const Json& found = at(value, path);
  return found.is_string() ? found.get<std::string>() : std::string();
}

std::optional<std::int64_t> integer(const Json& value, std::string_view path) {
  const Json& found = at(value, path);
  return found.is_number_integer() ? std::optional(found.get<std::int64_t>()) : std::nullopt;
}

std::optional<bool> boolean(const Json& value, std::string_view path) {
  const Json& found = at(value, path);
  return found.is_boolean() ? std::optional(found.get<bool>()) : std::nullopt;
}

const Json::array_t& list(const Json& value, std::string_view path) {
  static const Json::array_t none;
  const Json& found = at(value, path);
  return found.is_array() ? found.get_ref<const Json::array_t&>() : none;
}

const Json::object_t& fields(const Json& value, std::string_view path) {
  static const Json::object_t none;
  const Json& found = at(value, path);
  return found.is_object() ? found.get_ref<const Json::object_t&>() : none;
}

std::vector<std::string> strings(const Json& value, std::string_view path) {
  std::vector<std::string> found;
  for (const Json& item : list(value, path)) {
    if (item.is_string()) found.push_back(item.get<std::string>());
  }
  return found;
}

StringMap string_map(const Json& value, std::string_view path) {
  StringMap found;
  for (const auto& [key, item] : fields(value, path)) {
    if (item.is_string()) found.emplace_hint(found.end(), key, item.get<std::string>());
  }
  return found;
}

const Json& named(const Json& array, std::string_view name) {
  for (const Json& item : list(array)) {
    const Json& own_name = member(item, "name");
    if (own_name.is_string() && own_name.get_ref<const std::string&>() == name) return item;
  }
  return absent;
}

std::string dump(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string display(const Json& value) {
  return value.is_string() ? value.get<std::string>() : dump(value);
}

Json parse_or_null(std::string_view text) {
  if (is_past_limits(text)) return nullptr;
  Json value = Json::parse(text, nullptr, false);
  if (value.is_discarded()) value = nullptr;
  return value;
}

std::string child_path(const std::string& path, std::string_view key) {
  if (path.empty()) return std::string(key);
  const bool plain = key.find_first_of("./") == std::string_view::npos;
  return plain ? path + "." + std::string(key) : path + "[" + std::string(key) + "]";
}

Json& place(Json& value, std::string_view path) {
  Json* field = &value;
  for (const std::string& key : text::split(path, '.')) {
    if (!field->is_object()) *field = Json::object();
    field = &(*field)[key];
  }
  return *field;
}

void copy_if_missing(Json& into, const Json& from, const std::string& key) {
  if (into.is_object() && from.contains(key)) into.emplace(key, member(from, key));
}

void erase(Json& value, std::string_view path) {
  if (!value.is_object()) return;
  const std::size_t dot = path.find('.');
  const auto found = value.find(std::string(path.substr(0, dot)));
  if (found == value.end()) return;
  if (dot == std::string_view::npos) {
    value.erase(found);
  } else {
    erase(*found, path.substr(dot + 1));
  }
}

bool is_blank(const Json& value) {
  return value.is_null() || (value.is_structured() && value.empty());
}

Json without_blanks(Json value) {
  if (!value.is_structured()) return value;
  for (Json& child : value) child = without_blanks(std::move(child));
  if (value.is_object()) {
    std::erase_if(value.get_ref<Json::object_t&>(), [](const auto& field) { return is_blank(field.second); });
  }
  return value;
}

}  // namespace json
}  // namespace sparkops
