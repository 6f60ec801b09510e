#pragma once

#include "sparkops/judge/reconcile.hpp"

/// Stopping a resource by one field of its spec, and starting it again.
namespace sparkops::judge {

/// Flux takes back whatever a field manager wrote whose name starts with "kubectl". This name also shows that the field
/// is still as `suspend` left it.
inline constexpr const char* suspend_manager = "sparkops-suspend";

/// What the annotation api::keys::suspended records.
struct Suspension {
  std::string user;
  Time time;
  Json before;                   // The field's value. Null where the spec had none.
  bool is_cluster_wide = false;  // A run with -A made it, so `resume -A` ends it.
  bool is_resuming = false;      // The field is lifted, and the server has not been seen to serve yet.

  [[nodiscard]] std::string encode() const;
};

/// Whether the kind's field is set in the stored spec, whoever set it.
bool is_suspended(const Resource& resource);
/// Empty unless `suspend` stopped the resource, and that still holds or `resume` is at work on it.
std::optional<Suspension> suspension_of(const Resource& resource);
/// Whether the field is set, and pods still run or a route is still paused.
bool is_half_suspended(const Reconciliation& reconciliation);

/// The resource as it would be stored with the field set or lifted, and with that record.
Resource as_suspended(Resource resource, Suspension record);
Resource as_resumed(Resource resource);

/// Why it must not be suspended. `is_asked_for` says that the user named it, and set no condition.
std::optional<model::Refusal> obstacle_to_suspending(const Reconciliation& reconciliation, bool is_asked_for);
std::optional<model::Refusal> obstacle_to_resuming(const Resource& resource);

/// Which tool is likely to put its own spec back, if any.
std::string reverting_tool(const api::Metadata& meta);
/// What to add to that tool's source, so that it leaves a suspension alone. Empty where there is no such tool.
std::string advice_for_reverting_tool(const Resource& resource);
/// Set where such a tool has undone a suspension.
std::optional<model::Refusal> undone_suspension(const Resource& resource);

}  // namespace sparkops::judge
