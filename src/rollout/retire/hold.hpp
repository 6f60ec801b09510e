#pragma once

#include "rollout/run/run.hpp"

namespace sparkops::rollout {

/// The writes by which an old server is kept from its controller. The resource records the hold first and forgets it
/// last, so that whichever run comes next finds what to give back.
class HeldOwner {
 public:
  explicit HeldOwner(Run& run) : run_(run) {}

  /// Waits until the view shows that record, or none.
  Pending record(const std::optional<model::Hold>& hold);
  /// Hides the owner from its controller, or gives it back. The owner may be gone.
  void set_held(const std::string& owner, bool is_held);

 private:
  Run& run_;
  std::map<std::string, bool> is_held_;  // By owner, where this run has written that.
};

}  // namespace sparkops::rollout
