#pragma once

#include <algorithm>

#include "sparkops/cluster/observe.hpp"

namespace sparkops::cluster {

/// One thing that was asked for.
struct Target {
  model::Kinds kinds;  // The kinds that the typed TYPE may mean. Empty for any kind.
  std::string ns;
  std::string name;  // Empty for all.
  std::shared_ptr<const manifest::Document> file;

  [[nodiscard]] bool names(const model::Kind* kind) const { return std::ranges::count(kinds, kind) > 0; }
  [[nodiscard]] bool covers(const model::Kind* kind) const { return kinds.empty() || names(kind); }
  /// An object that its kind does not recognise, such as an ordinary Deployment, matches only TYPE/NAME.
  [[nodiscard]] bool matches(const model::Kind& kind, const Json& object) const;
  /// As the user might have typed it.
  [[nodiscard]] std::string str() const;
};

/// Throws Fault::Usage.
std::vector<Target> targets_in_words(const model::Kinds& kinds, const std::vector<std::string>& words,
                                     const std::string& ns);

struct FileTargets {
  std::vector<Target> targets;
  std::vector<judge::LeftOut> left_out;
};

/// The resources in the files that `wanted` matches. The others are skipped with a notice. Throws Fault::Input.
FileTargets targets_in_files(const Console& console, const model::Kinds& kinds, const std::vector<std::string>& files,
                             const std::string& ns, bool ns_is_explicit,
                             const std::vector<Target>& wanted = {Target()});

/// Throws Fault::Usage where a name that was given fits several resources.
void refuse_ambiguity(const Target& target, const std::vector<api::Ref>& matches);

}  // namespace sparkops::cluster
