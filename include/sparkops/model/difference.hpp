#pragma once

#include <string>
#include <vector>

#include "sparkops/model/plan.hpp"

namespace sparkops::model {

/// What could have made a pod differ from its spec, going by the pod alone.
enum class Cause {
  Edit,             // Only an edit of the spec, as far as we know its creator.
  Admission,        // An edit, or a webhook that changed the value.
  OperatorDefault,  // An edit that removed it, or the operator's own configuration.
  Untraceable,      // An edit, or something else that has left no witness, such as a resize.
  OutsideSpec,      // Something that neither a stamp nor the generation covers, and that is certain.
};

/// One field in which a live pod is not what its creator would send today. drift::Witnesses decides whether that is
/// drift.
struct Difference {
  Cause cause = Cause::Edit;
  Change change;
  /// Equal for the same difference on another pod, whatever its main container is called. Never printed.
  std::string identity;
  /// Admission or the operator does this far more often than an edit does: a mirror's image, a longer list.
  bool is_usual = false;
  std::string settled_by = "`kubectl sparkops rollout restart`";  // What would settle a doubt about it.
};

using Differences = std::vector<Difference>;

/// A null value is an absent one.
inline Difference difference(Cause cause, const std::string& field, const Json& live, const Json& wanted,
                             std::string evidence) {
  Difference made{cause, change(field, live, wanted), json::dump({field, live, wanted})};
  made.change.evidence = std::move(evidence);
  return made;
}

/// For a change that was found by comparing two things that an operator copies unchanged.
inline Difference difference(Cause cause, Change change, std::string evidence) {
  std::string identity = json::dump({change.field, change.before.value_or(""), change.after.value_or("")});
  change.evidence = std::move(evidence);
  return {cause, std::move(change), std::move(identity)};
}

}  // namespace sparkops::model
