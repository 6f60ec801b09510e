#pragma once

#include "rollout/intent.hpp"
#include "rollout/machine/action.hpp"
#include "sparkops/bookkeeping/lease.hpp"

namespace sparkops::rollout {

/// How the machine wants to see the cluster. The driver brings the view in line with it before each turn.
struct Lens {
  enum class Sight {
    Configured,  // One full read, with the flags' edits laid over it, and the history.
    Stored,      // The same, with nothing laid over it.
    Watched,     // The stored resource and its pods, as they change.
  };
  enum class Trials { Unwatched, Jobs, StandIn };
  Sight sight = Sight::Configured;
  int looks = 0;            // One more asks for a fresh read, or for fresh lists under the watches.
  int related_objects = 0;  // One more asks for Services, ConfigMaps and routes, which are not watched.
  Trials trials = Trials::Unwatched;
  bool sends_dry_runs = false;  // Under the watches too, to settle doubts.
  judge::PlanOptions plan;
  std::optional<model::OperatorMode> mode;
  std::optional<Revision> undo;  // Once it is settled which revision is meant.
};

/// One reconcile of the resource. The pass points into the intent, so it never moves.
struct View {
  Intent intent;
  judge::Reconciliation reconciliation;
  std::string fingerprint;  // Of the pods that its spec asks for.
  History history;          // Empty under Sight::Watched.
  Time looked;              // When the reads, or the lists under the watches, began.

  View() = default;
  View(const View&) = delete;
  View& operator=(const View&) = delete;
};

/// All that a turn knows of the world.
struct Observation {
  const View* view = nullptr;      // Null until a look has worked.
  bool is_current = true;          // Nothing is looked at while the machine backs off.
  std::optional<Error> blindness;  // Why the view is not what the lens asks for.
  std::vector<api::Pod> trial_pods;
  bookkeeping::Tenure lease = bookkeeping::Tenure::NotHeld;
  std::vector<Effect> effects;  // Of the last turn's actions.
  Answers answers;
  bool stop_requested = false;
};

}  // namespace sparkops::rollout
