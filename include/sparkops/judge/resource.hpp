#pragma once

#include <memory>
#include "sparkops/manifest/yaml.hpp"
#include "sparkops/model/kind.hpp"

namespace sparkops::judge {

/// A resource that a command is about, with all that is known of it.
struct Resource {
  const model::Kind* kind = nullptr;
  model::Snapshot snapshot;
  std::shared_ptr<const manifest::Document> file;  // What -f laid over it.
  std::string left_to_others;  // The stored fields that the file lacks, and that stay because others own them.
  bool named = false;          // The user chose it by name or by file, and not as one of many.
  bool lacks_mark = false;     // See KindInfo::needs_mark. Nothing is written to the resource itself.

  [[nodiscard]] api::Ref ref() const { return snapshot.wanted.ref(); }
};

/// A part of a selection that could not be read: a kind that the user may not list, or a resource in a file that has
/// only a generateName.
struct LeftOut {
  api::Type type;
  std::string ns;  // Empty for every namespace.
  std::string cause;
  bool is_forbidden = false;
};

}  // namespace sparkops::judge
