#pragma once

#include <memory>
#include "sparkops/manifest/yaml.hpp"
#include "sparkops/model/kind.hpp"

namespace sparkops::judge {

/// A resource that a command is about, with all that is known of it.
struct Subject {
  const model::Kind* kind = nullptr;
  model::Snapshot snapshot;
  std::shared_ptr<const manifest::Document> file;  // What -f laid over it.
  bool named = false;                              // By a name or a file, and not as one of many.
  bool is_unasked = false;                         // Of an opt-in kind that is only shown. It changes no exit code.

  [[nodiscard]] api::Ref ref() const { return snapshot.resource.ref(); }
};

}  // namespace sparkops::judge
