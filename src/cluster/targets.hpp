#pragma once

#include "sparkops/cluster/observe.hpp"

namespace sparkops::cluster {

/// One thing that was asked for.
struct Target {
  const model::Kind* kind = nullptr;  // Null for any.
  std::string ns;
  std::string name;  // Empty for all.
  std::shared_ptr<const manifest::Document> file;
  const model::Kind* namesake = nullptr;  // The other kind that the word for its type may mean.

  [[nodiscard]] bool names(const model::Kind* other) const { return kind == other || namesake == other; }
};

/// Throws Fault::Usage.
std::vector<Target> targets_in_words(const model::Kinds& kinds, const std::vector<std::string>& words,
                                     const std::string& ns);

/// Which of the files' resources are meant.
struct FileChoice {
  std::vector<Target> named;  // Only these, if there are any.
  /// Otherwise the standard kinds, and these. It is asked only where a file has such a resource.
  std::function<model::Kinds()> joining = [] { return model::Kinds(); };
};

/// The others are skipped with a notice. Throws Fault::Input.
std::vector<Target> targets_in_files(const Console& console, const model::Kinds& kinds,
                                     const std::vector<std::string>& files, const std::string& ns, bool ns_is_explicit,
                                     const FileChoice& choice = {});

}  // namespace sparkops::cluster
