#pragma once

#include "sim/cluster.hpp"

namespace sparkops::sim {

/// What a user asks for, and what the cluster does meanwhile.
enum class Story {
  NewImage,
  BusyServer,   // The server's work ends after a few seconds.
  EndlessWork,  // The server's work never ends, so the rollout must refuse.
  BadImage,     // The image fails its trial.
  Restart,
  RollBack,      // The image passes its trial, and crashes as the real server.
  Workers,       // One worker group gets a new image, and its work ends.
  FewerWorkers,  // A group was scaled down, and there is no operator.
  HeldOperator,  // A webhook holds the operator's request for the new server for longer than a run waits.
  Handover,      // The server is busy.
  RoutedHandover,
  LeftStandIn,  // The stand-in has a live session until the first run has ended.
  LiveSession,  // A server that is restarted has one for a few seconds.
  LateWork,     // Work reaches the old server after the spec is stored, while its controller starts the new one.
  BusyWorkers,  // One worker group gets a new image, and tasks never stop coming.
  Surge,        // As BusyWorkers, and no worker may be missing.
  Restore,      // The head is replaced, and its Serve application must come back.
  Settle,
  ClosedNetwork,   // The API server's proxy cannot reach the pods.
  SettleRollBack,  // The new server keeps restarting during the settling time.
  HandoverSettle,
  HandoverRollBack,        // The stand-in works, and the real server crashes.
  HandoverSettleRollBack,  // The rollback is a second handover.
  FailedStandIn,           // As HandoverSettleRollBack, and the rollback's stand-in crashes.
  BrokenApplication,       // Serve cannot deploy to a RayService's new cluster.
  NoRerun,                 // A job is edited without --rerun.
  FailedRerun,             // A job's new submission fails, which is never rolled back.

  // From here on, the stories are about a dashboard's route.
  TokenLogin,     // A rollout turns the login on, and then adds the route.
  LoginTakenOut,  // After an `expose` that relies on the login, the spec loses it and the head is deleted.
  OpenRoute,      // A rollout finds a route that is open without consent.
  Unexpose,       // The second run exposes another endpoint.
  ExternalLogin,
  ExternalLoginDropped,  // A change to the route removes the login's annotation.

  // From here on, the stories are about a drain of the node "one".
  ServersNodeLeaves,    // Every pod is on it, and the server is busy for a while.
  WorkersNodeLeaves,    // Tasks never stop coming.
  ExecutorsNodeLeaves,  // A live session has blocks there for a while.
  ServersNodeDies,      // It dies while the run waits for work that never ends.
  WorkersNodeDies,

  // From here on, the stories are about `suspend` and `resume`.
  Suspend,          // The server's work ends after a few seconds.
  SuspendLateWork,  // The server is idle, until work arrives at the last moment.
  Resume,
};

struct Scenario {
  Setup setup;
  Story story;

  /// "ray with an operator, a new image"
  [[nodiscard]] std::string str() const;
};

/// Every story, for each setup that it can happen to.
const std::vector<Scenario>& scenarios();

}  // namespace sparkops::sim
