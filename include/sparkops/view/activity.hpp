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
};

Json activity_data(const Activity& activity);
void print_activity(const Console& console, const Activity& activity);
/// A line for each resource.
void print_activity_table(const Console& console, const std::vector<Activity>& activities);

}  // namespace sparkops::view
