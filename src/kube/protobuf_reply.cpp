#include "sparkops/kube/protobuf_reply.hpp"

#include <algorithm>

#include "kube/protobuf_schema.hpp"
#include "sparkops/base/json.hpp"
#include "sparkops/base/protobuf.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/base/time.hpp"

namespace sparkops::kube {
namespace {

struct MessageType;

struct FieldType {
  enum class Value { Unknown, Text, Integer, Boolean, Quantity, IntOrString, Time, FieldsV1, Message };
  enum class Shape { Single, List, Map };

  Value value = Value::Unknown;
  Shape shape = Shape::Single;
  bool shows_zero = false;
  std::string key;  // As JSON, with its colon. Empty for a message that is written in place.
  const MessageType* message = nullptr;
};

struct MessageType {
  std::vector<FieldType> fields;  // By number.
  bool skips_others = false;
};

using Schema = std::map<std::string, MessageType, std::less<>>;

FieldType field_type(const std::string& name, std::string_view type, Schema& schema) {
  using enum FieldType::Value;
  static const std::map<std::string_view, FieldType::Value> built_in{{"", Text},
                                                                     {"s", Text},
                                                                     {"i", Integer},
                                                                     {"b", Boolean},
                                                                     {"Quantity", Quantity},
                                                                     {"IntOrString", IntOrString},
                                                                     {"Time", Time},
                                                                     {"FieldsV1", FieldsV1}};
  FieldType field{.shows_zero = type.ends_with('!'), .key = name.empty() ? "" : "\"" + name + "\":"};
  if (field.shows_zero) type.remove_suffix(1);
  if (text::starts_with_any(type, {"[]", "{}"})) {
    field.shape = type.front() == '[' ? FieldType::Shape::List : FieldType::Shape::Map;
    type.remove_prefix(2);
  }
  field.value = built_in.contains(type) ? built_in.at(type) : Message;
  if (field.value == Message) field.message = &schema[std::string(type)];
  return field;
}

Schema parse_schema() {
  Schema schema;
  std::string current;
  for (const std::string& word : text::split(text::collapse_spaces(protobuf_schema), ' ')) {
    if (word == "*") {
      schema[current].skips_others = true;
    } else if (!text::contains(word, "=")) {
      current = word;
    } else {
      const auto [name, rest] = text::cut(word, '=');
      const auto [digits, type] = text::cut(rest, ':');
      std::vector<FieldType>& fields = schema[current].fields;
      const std::size_t number = std::stoul(digits);
      fields.resize(std::max(fields.size(), number + 1));
      fields[number] = field_type(name, type, schema);
    }
  }
  return schema;
}

class JsonWriter {
 public:
  explicit JsonWriter(std::string& json) : json_(json) {}

  void write_message(const MessageType& type, std::string_view bytes) {
    json_ += '{';
    write_fields(type, bytes);
    json_ += '}';
  }

  [[nodiscard]] bool is_whole() const { return is_whole_; }

 private:
  using Value = FieldType::Value;
  using Shape = FieldType::Shape;

  /// The API server writes the items of a list or a map one after the other.
  void write_fields(const MessageType& type, std::string_view bytes) {
    const FieldType* open = nullptr;
    protobuf::for_each_field(bytes, [&](const protobuf::Field& field) { write_field(type, field, open); });
    close(open);
  }

  void write_field(const MessageType& parent, const protobuf::Field& field, const FieldType*& open) {
    if (field.number >= parent.fields.size() || parent.fields[field.number].value == Value::Unknown) {
      is_whole_ = is_whole_ && parent.skips_others;
      return;
    }
    const FieldType& type = parent.fields[field.number];
    if (open != &type) close(std::exchange(open, nullptr));
    if (type.key.empty()) return write_fields(*type.message, field.bytes);
    const bool is_zero = field.integer == 0 && field.bytes.empty() && type.value != Value::Message;
    if (type.shape == Shape::Single && is_zero && !type.shows_zero) return;
    if (json_.back() != '{') json_ += ',';
    if (open == nullptr) json_ += type.key;
    if (type.shape != Shape::Single && std::exchange(open, &type) == nullptr)
      json_ += type.shape == Shape::List ? '[' : '{';
    if (type.shape != Shape::Map) return write_value(type, field);
    write_text(part_of(field.bytes, 1).bytes);
    json_ += ':';
    write_value(type, part_of(field.bytes, 2));
  }

  void close(const FieldType* open) {
    if (open != nullptr) json_ += open->shape == Shape::List ? ']' : '}';
  }

  static protobuf::Field part_of(std::string_view message, unsigned number) {
    protobuf::Field found;
    protobuf::for_each_field(message,
                             [&](const protobuf::Field& field) { found = field.number == number ? field : found; });
    return found;
  }

  void write_value(const FieldType& type, const protobuf::Field& field) {
    switch (type.value) {
      case Value::Message:
        return write_message(*type.message, field.bytes);
      case Value::Text:
        return write_text(field.bytes);
      case Value::Quantity:
        return write_text(part_of(field.bytes, 1).bytes);
      case Value::Time:
        return write_time(part_of(field.bytes, 1).integer);
      case Value::IntOrString:
        if (part_of(field.bytes, 1).integer == 1) return write_text(part_of(field.bytes, 3).bytes);
        json_ += std::to_string(part_of(field.bytes, 2).integer);
        return;
      case Value::FieldsV1:
        json_ += part_of(field.bytes, 1).bytes.empty() ? "{}" : part_of(field.bytes, 1).bytes;
        return;
      case Value::Boolean:
        json_ += field.integer != 0 ? "true" : "false";
        return;
      default:
        json_ += std::to_string(field.integer);
    }
  }

  void write_time(std::int64_t seconds) {
    constexpr std::int64_t year_10000 = 253'402'300'800;
    write_text(format_time(Time(std::chrono::seconds(std::clamp<std::int64_t>(seconds, 0, year_10000 - 1)))));
  }

  void write_text(std::string_view words) {
    const auto is_plain = [](char letter) { return letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\'; };
    if (std::ranges::all_of(words, is_plain)) {
      json_.append(1, '"').append(words).append(1, '"');
    } else {
      json_ += json::dump(words);
    }
  }

  std::string& json_;
  bool is_whole_ = true;
};

}  // namespace

std::optional<std::string_view> protobuf_in(std::string_view body) {
  constexpr std::string_view magic("k8s\0", 4);
  constexpr unsigned envelope_raw = 2;
  if (!body.starts_with(magic)) return std::nullopt;
  std::string_view message;
  protobuf::for_each_field(body.substr(magic.size()), [&](const protobuf::Field& field) {
    if (field.number == envelope_raw) message = field.bytes;
  });
  return message;
}

bool protobuf_to_json(std::string_view type, std::string_view message, std::string& json) {
  static const Schema schema = parse_schema();
  json.clear();
  JsonWriter writer(json);
  writer.write_message(schema.find(type)->second, message);
  return writer.is_whole();
}

}  // namespace sparkops::kube
