#pragma once

#include "sparkops/api/type.hpp"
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
};

Json activity_data(const Activity& activity);
void print_activity(const Console& console, const Activity& activity);
/// A line for each resource.
void print_activity_table(const Console& console, const std::vector<Activity>& activities);

}  // namespace sparkops::view
