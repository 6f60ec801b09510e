#pragma once

#include "rollout/plan/intent.hpp"

namespace sparkops::rollout {

/// The resource at one moment, with its plan. The reconciliation points into the intent, so a view never moves.
struct View {
  Intent intent;
  judge::Reconciliation reconciliation;
  std::string fingerprint;   // Of the pods that the spec asks for.
  history::History history;  // Empty in a view from the watches.
  Time listed;               // When the reads began, or the lists that the watches started from.

  View() = default;
  View(const View&) = delete;
  View& operator=(const View&) = delete;
};

}  // namespace sparkops::rollout
