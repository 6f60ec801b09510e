#pragma once

#include "sparkops/base/json.hpp"

/// What Kubernetes and the operators, which read JSON through Go types, take for the same value. Pods and the specs of
/// all kinds are compared by these rules.
namespace sparkops::model {

/// Whether the field `key` of the object `parent` holds a resource quantity.
bool is_quantity(std::string_view parent, std::string_view key);

/// Whether Go leaves that value of the field out, so that it is the same as none.
bool is_omitted(std::string_view parent, std::string_view key, const Json& value);

/// At every depth. `field` is the name of the value itself.
Json without_omitted(Json value, std::string_view field = {});

/// `wanted`, with the spelling of `stored` wherever the two say the same. What then differs is an edit.
Json spelt_like(const Json& wanted, const Json& stored);

}  // namespace sparkops::model
