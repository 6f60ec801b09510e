#pragma once

#include <memory>
#include <optional>

#include <functional>
#include <memory>
#include <optional>

#include "sparkops/base/json.hpp"
#include "sparkops/model/kind.hpp"

namespace sparkops::judge {

/// A CRD's OpenAPI schema.
class CrdSchema {
 public:
  /// A schema that is fetched on first use, once for all copies.
  static CrdSchema lazy(std::function<Json()> fetch);
  /// A schema that is already known. The default one keeps every field, and has no defaults.
  explicit CrdSchema(Json schema = {{"x-kubernetes-preserve-unknown-fields", true}});

  /// Whether the field at a dotted path from the top of the resource is kept. False where the schema is unknown.
  [[nodiscard]] bool keeps(const std::string& path) const;
  /// The spec as the API server would store it: without its nulls, and with the schema's defaults.
  [[nodiscard]] Json defaulted(Json spec) const;

 private:
  [[nodiscard]] const Json& schema() const;

  std::function<Json()> fetch_;
  std::shared_ptr<std::optional<Json>> schema_;
};

}  // namespace sparkops::judge
