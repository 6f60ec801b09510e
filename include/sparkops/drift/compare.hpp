#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "sparkops/model/workload.hpp"

/// Finds how live pods differ from what their creator would send today. It does not say whether that is drift.
namespace sparkops::drift {

/// What to make of a field that the creator sent, and that does not follow from the spec.
enum class Extra {
  Removed,       // The creator has no reason of its own to send it.
  Configurable,  // The operator can be configured to add such a field.
  Usual,         // Like Configurable, and users seldom set the field themselves.
};

/// A kind's knowledge of whoever makes its pods. Paths read "containers[ray-head].env[TIER]" or "labels[team]".
struct Creator {
  /// The whole pod that it would send today. It is given a live pod, for what varies by release or by chance.
  std::function<Json(const api::UnpackedPod& live)> expected;
  std::function<Extra(std::string_view path)> judge_extra = [](std::string_view) { return Extra::Removed; };
  /// Paths that the kind compares itself, or that are never drift.
  std::function<bool(std::string_view path)> skips = [](std::string_view) { return false; };
  /// The kind's own comparison. Like `expected`, it is asked once for all the pods that have one spec.
  std::function<model::Differences(const api::UnpackedPod& live)> compare_more;
};

/// A set of those pods, each with its differences. It refers to `wanted`.
model::PodSet compare_set(const model::PodTemplate& wanted, const std::vector<const api::Pod*>& pods, Creator creator);

/// Whether we made the pod, with no operator.
bool is_our_own(const api::Pod& pod);

/// The difference between two images, which are not the same text.
model::Difference image_difference(const std::string& field, const std::string& live, const std::string& wanted);

}  // namespace sparkops::drift
