#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sparkops/model/workload.hpp"

namespace sparkops::judge {

/// What a pod that we made or verified was made from.
struct Stamp {
  StringMap inputs;  // A digest of each.
  /// A digest of the images that admission had put in place of the wanted ones, if it had. Without it, they would look
  /// like a change by hand.
  std::string images;
  std::vector<std::string> added;  // The fields that the operator gave it by its own configuration.

  static Stamp of(const model::PodTemplate& pods);
  /// For a pod that is known to have been made from that template.
  static Stamp of(const model::PodTemplate& pods, const model::Member& made);
  /// Empty for a pod with none, or with one from a later release.
  static std::optional<Stamp> on(const api::Pod& pod);
  [[nodiscard]] std::string encode() const;

  /// Only names that both have count, so that a release can add an input without restarting pods.
  [[nodiscard]] std::vector<std::string> inputs_changed_in(const Stamp& wanted) const;
};

/// Equal for two specs from which the same pods would be made.
std::string fingerprint_of(const model::Desired& desired);

}  // namespace sparkops::judge
