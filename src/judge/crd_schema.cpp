#include "sparkops/judge/crd_schema.hpp"

#include "sparkops/base/text.hpp"

namespace sparkops::judge {
namespace {

bool schema_keeps(const Json& schema, const std::string& path) {
  if (path.empty() || json::member(schema, "x-kubernetes-preserve-unknown-fields") == true) return schema.is_object();
  const auto [key, rest] = text::cut(path, '.');
  return schema.is_object() && schema_keeps(json::member(json::member(schema, "properties"), key), rest);
}

void apply_defaults(const Json& schema, Json& value) {
  if (!schema.is_object()) return;
  if (value.is_array()) {
    for (Json& item : value) apply_defaults(json::member(schema, "items"), item);
  }
  if (!value.is_object()) return;
  for (const auto& [key, property] : json::fields(schema, "properties")) {
    const bool is_unset =
        json::member(value, key).is_null() && !(value.contains(key) && json::member(property, "nullable") == true);
    if (is_unset) value.erase(key);
    if (is_unset && property.contains("default")) value[key] = json::member(property, "default");
  }
  for (auto& [key, child] : value.get_ref<Json::object_t&>()) {
    const Json& property = json::member(json::member(schema, "properties"), key);
    apply_defaults(property.is_null() ? json::member(schema, "additionalProperties") : property, child);
  }
}

}  // namespace

CrdSchema::CrdSchema(Json schema) : schema_(std::make_shared<std::optional<Json>>(std::move(schema))) {}

CrdSchema CrdSchema::lazy(std::function<Json()> fetch) {
  CrdSchema schema;
  schema.schema_->reset();
  schema.fetch_ = std::move(fetch);
  return schema;
}

const Json& CrdSchema::schema() const {
  if (!*schema_) *schema_ = fetch_();
  return **schema_;
}

bool CrdSchema::keeps(const std::string& path) const {
  return schema_keeps(schema(), path);
}

Json CrdSchema::defaulted(Json spec) const {
  apply_defaults(json::at(schema(), "properties.spec"), spec);
  return spec;
}

}  // namespace sparkops::judge
