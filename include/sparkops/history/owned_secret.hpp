#pragma once

#include "sparkops/kube/client.hpp"

namespace sparkops::history {

/// A JSON document that is kept in a Secret which the resource owns, because the document can hold credentials.
struct OwnedSecret {
  const api::Object& resource;
  std::string key;  // It is also the end of the Secret's name and of its type.

  [[nodiscard]] api::Ref ref() const;
  /// Throws Fault::Conflict for a Secret of that name which is not ours.
  std::optional<api::Object> get(kube::Client& client) const;
  /// Null where it is damaged.
  [[nodiscard]] Json document_in(const api::Object& secret) const;
  [[nodiscard]] Json manifest(const Json& document) const;
};

/// Whether a right, a policy or a quota forbids the write.
bool is_denial(const Error& error);

}  // namespace sparkops::history
