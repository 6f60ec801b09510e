#pragma once

#include <functional>
#include <optional>
#include <string>
#include <variant>

#include "sparkops/model/brake.hpp"
#include "sparkops/model/plan.hpp"

namespace sparkops::model {

struct PodSet;

/// Why a controller has not finished its rollout.
struct Setback {
  enum class Kind {
    Passing,  // It tries again.
    Final,    // It cannot succeed with this spec.
    Ignored,  // It has seen the spec, and does nothing about it.
  };
  Kind kind = Kind::Final;
  std::string cause;
  std::string hint;
  bool blames_spec = false;  // What the spec asks for was tried, and is broken. A lack of room is no such case.
};

/// We evict the stale pods. The operator creates their successors, or we do where there is none.
struct ByEviction {};

/// The operator deletes every pod once the spec is stored, as KubeRay does under upgradeStrategy Recreate. We judge the
/// pods and their successors as usual, and evict them only if it does nothing.
struct ByRecreate {
  std::vector<std::string> overlooked_fields;  // It takes no notice of an edit of these alone.
};

/// The kind's controller runs a rollout of its own. We store the spec and follow, and touch no pod. The pods that will
/// go have Member::must_go.
struct ByController {
  bool renews = false;    // Pods will be made from the pending spec, so it is checked and tried first.
  bool overlaps = false;  // The new pods run beside the old ones.
  bool reruns = false;    // Storing the spec ends or repeats a job, which takes consent.
  std::optional<Refusal> cannot_restart;
  std::optional<Brake> brake;  // The pending spec is to be stored with it.
  std::optional<Turn> next_turn;
  std::optional<Refusal> unguarded_turns;  // The pending spec would end servers that may have work by then.
  /// What the controller does about an edit of the field at a path such as "spec.image".
  std::function<std::string(const std::string& field)> effect_of;

  bool has_seen_spec = true;  // Until it has, nothing shows which of its pods are old.
  std::string awaited;        // Follows "waiting for". Empty once the controller has nothing left to do.
  std::optional<Setback> setback;
  /// Interprets the resource's last Event if it is a Warning, since a controller that fails on a spec writes no status.
  std::function<std::optional<Setback>(const std::string& reason, const std::string& message)> read_warning;
  /// Tells one run from the next, where the status does not say which spec it is about.
  std::string run;
  /// Doubts about the pods that the controller will not replace. Those pods match the stored spec only if this is empty
  /// and `keeps_older_pods` is false.
  std::vector<Doubt> doubts;
  bool keeps_older_pods = false;  // The pods are older than an edit that a job ignores. That is no drift.
  std::string outlook;            // For a schedule: "the next run is at ...".
};

/// Who replaces the pods.
using Replacer = std::variant<ByEviction, ByRecreate, ByController>;

/// Has the controller replace those of the sets' pods for which `is_old` holds. Clients stay with one that is Ready
/// until it goes.
void mark_old(std::vector<PodSet>& sets, const std::string& why, const std::function<bool(const api::Pod&)>& is_old);

/// For each set, a doubt about those of its pods that stay and for which `concerns` holds.
std::vector<Doubt> doubts_about(const std::vector<PodSet>& sets, const Change& change, const std::string& settled_by,
                                const std::function<bool(const api::Pod&)>& concerns = {});
/// For a doubt that no one field shows.
Change whole_spec(std::string why_unknown);
/// Whether every write of the spec has a time, and none is after the pod was made. One that only removes a field has
/// none.
bool is_unedited_since(const api::Metadata& resource, const api::Metadata& pod);

/// Where a spec has the time of its last restart: among some pods' annotations, as kubectl does it.
struct RestartMark {
  std::string_view annotations;  // A dotted path into the spec.

  [[nodiscard]] Json set_in(Json spec, Time time) const;
  [[nodiscard]] Json removed_from(Json spec) const;
  /// A file or a revision that lacks the mark must not restart the pods by taking it away.
  [[nodiscard]] Json kept_in(Json spec, const Json& stored_spec) const;
};

}  // namespace sparkops::model
