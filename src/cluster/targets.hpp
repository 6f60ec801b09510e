#pragma once

#include "sparkops/cluster/observe.hpp"

namespace sparkops::cluster {

/// One thing that was asked for.
struct Target {
  const model::Kind* kind = nullptr;  // Null for any.
  std::string ns;
  std::string name;  // Empty for all.
  std::shared_ptr<const manifest::Document> file;
};

/// Throws Fault::Usage.
std::vector<Target> targets_in_words(const model::Kinds& kinds, const std::vector<std::string>& words,
                                     const std::string& ns);
/// Other kinds are skipped with a notice. Throws Fault::Input.
std::vector<Target> targets_in_files(const Console& console, const model::Kinds& kinds,
                                     const std::vector<std::string>& files, const std::string& ns, bool ns_is_explicit);

/// "NAME is Kubeflow's SparkApplication, ..."
std::string namesake_notice(const model::KindInfo& info, const std::string& name);

}  // namespace sparkops::cluster
