#pragma once

#include <functional>
#include <map>
#include <string_view>
#include <vector>

#include "sparkops/api/pod.hpp"
#include "sparkops/model/plan.hpp"

namespace sparkops::model {

/// How a live pod differs from what the spec asks for, going by the pod alone. The revision stamp has the last word.
struct Comparison {
  std::vector<Change> certain;
  std::vector<Change> doubtful;  // An edit or the work of a webhook: only a stamp can tell.

  /// Notes a difference between two images, if there is one.
  void add_image(std::string field, const std::string& live, const std::string& wanted);
};

/// What to make of a field that the pod's creator sent and the wanted pod lacks.
enum class Extra { Removed, Doubtful, AddedByCreator };

struct CompareRules {
  /// Judges a path such as "containers[ray-head].env[RAY_PORT]", "volumes[shared-mem]" or "labels[team]".
  /// What admission and API defaults added never gets here.
  std::function<Extra(std::string_view path, const Json& value)> judge_extra = [](std::string_view, const Json&) {
    return Extra::Removed;
  };
  /// Paths that the kind compares itself, or that are never drift.
  std::function<bool(std::string_view path)> skip = [](std::string_view) { return false; };
  /// The kind's own comparison of the live spec.
  std::function<void(const Json& live_spec, Comparison& comparison)> compare_more;
  /// Snapshot::spec_was_edited. Nothing can have been removed from a spec that was never edited.
  bool spec_was_edited = true;
};

/// Compares a wanted pod (`metadata` and `spec`) with live ones by meaning: quantities by value, containers, env
/// and volumes by name, mounts by path, ports by number.
class PodComparer {
 public:
  PodComparer(const Json& wanted, CompareRules rules);

  /// Replicas with one spec are compared once.
  Comparison compare(const api::Pod& live);

 private:
  Json wanted_;
  CompareRules rules_;
  std::map<std::pair<const void*, const void*>, Comparison> by_spec_;
};

enum class ImageMatch { Same, OtherRegistry, Different };
/// OtherRegistry is what a mirror or a digest-pinning webhook makes of `wanted`.
ImageMatch match_image(std::string_view wanted, std::string_view live);
/// Empty where there is none.
std::string image_tag(std::string_view image);

/// A pod or pod template with API defaults and blanks dropped, one spelling for each quantity, and named lists as
/// objects with keys such as "[ray-head]", so that equal meanings are equal JSON.
/// Revision stamps hash its result: a change to it restarts pods on upgrade.
Json normal_form(const Json& pod);

}  // namespace sparkops::model
