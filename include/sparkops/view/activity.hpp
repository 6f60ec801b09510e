#pragma once

#include "sparkops/api/usage.hpp"
#include "sparkops/model/work.hpp"
#include "sparkops/view/output.hpp"

namespace sparkops::view {

struct Activity {
  api::Ref resource;
  model::Work work;
  bool is_rolled = true;  // A rollout leaves a batch job alone.
  std::vector<std::string> restart_warnings;
  std::string server;  // "head"

  /// What the rollout that is due would replace.
  enum class Due { Nothing, Workers, Server };
  Due due = Due::Nothing;
  std::size_t due_workers = 0;
  /// What those workers hold. Empty where the server cannot tell, so that all of its work is waited for.
  std::optional<std::vector<std::string>> workers_work;

  api::Footprint holds;
  bool is_suspended = false;

  /// "Busy", "Idle", "Unknown" or "Suspended".
  [[nodiscard]] std::string_view state() const;
  /// Empty unless it is idle, and its records tell since when.
  [[nodiscard]] std::optional<Duration> idle_for() const;
  /// Why its state is Unknown, or the evidence for Idle where no server answered.
  [[nodiscard]] std::string reason() const;
};

Json footprint_data(const api::Footprint& footprint);
api::Footprint total_of(const std::vector<Activity>& activities);
/// "Idle for 2h5m, last used by ana"
std::string describe_state(const Activity& activity);
Json activity_data(const Activity& activity);
void print_activity(const Console& console, const Activity& activity);
/// A line for each resource, and their totals.
void print_activity_table(const Console& console, const std::vector<Activity>& activities);

}  // namespace sparkops::view
