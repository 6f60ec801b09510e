#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sparkops/model/workload.hpp"

namespace sparkops::engine {

/// What a pod that we made or verified was made from.
struct Stamp {
  StringMap inputs;  // A digest of each.
  /// A digest of the images that admission had put in place of the wanted ones, if it had.
  std::string images;

  static Stamp of(const model::PodTemplate& pods);
  /// Empty for a pod with none, or with one from a later release.
  static std::optional<Stamp> on(const api::Pod& pod);
  [[nodiscard]] std::string encode() const;

  /// Only names that both have count, so that a release can add an input without restarting pods.
  [[nodiscard]] std::vector<std::string> inputs_changed_in(const Stamp& wanted) const;
};

/// The changes that are to an image of the pod's own.
std::vector<model::Change> image_changes(const std::vector<model::Change>& changes);
/// For Stamp::images. Empty when there are no such changes.
std::string live_images_digest(const std::vector<model::Change>& changes);

/// Equal for two specs from which the same pods would be made.
std::string fingerprint_of(const model::Desired& desired);

}  // namespace sparkops::engine
