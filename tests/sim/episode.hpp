#pragma once

#include "sim/cluster.hpp"

namespace sparkops::sim {

/// What a user asks for, and on what kind of day.
enum class Story {
  NewImage,
  BusyServer,   // Its work ends after a few seconds.
  EndlessWork,  // So nothing may go.
  BadImage,     // It crashes in its trial.
  Restart,
  RollBack,      // It passes its trial, and crashes as the real server.
  Workers,       // One group's image, with work that ends.
  FewerWorkers,  // With no operator.
  HeldOperator,  // Its request for the new server is held for longer than we wait.
  Handover,      // Of a busy server.
  RoutedHandover,
  BusyWorkers,  // One group's image, with tasks that never stop coming.
  Surge,        // The same, with no worker less.
  Restore,      // A new head, and a Serve application.
  Settle,
  ClosedNetwork,
  TokenLogin,     // A rollout turns it on, and then adds the route.
  LoginTakenOut,  // Of the spec, and the head is deleted, after an `expose` that relies on it.
  OpenRoute,      // It has no consent, and a rollout finds it.
  Unexpose,       // Beside an `expose` of another endpoint.
  ExternalLogin,
  ExternalLoginDropped,  // By a change to its route.
};

struct Scenario {
  Setup setup;
  Story story;

  /// "ray with an operator, a new image"
  [[nodiscard]] std::string str() const;
};

/// Every story, for each kind and operator mode that it can happen to.
const std::vector<Scenario>& scenarios();

/// One seed is one episode. Those of the sweep read SSRRRF: the scenario, the request and the fault.
using Seed = std::uint64_t;
inline constexpr Seed first_random_seed = 1'000'000;
inline constexpr int no_request = 999;
Seed sweep_seed(std::size_t scenario, int request, InjectedFault fault);
/// Each fault at each request of the scenario's undisturbed run.
std::vector<Seed> sweep_of(std::size_t scenario);

struct Report {
  std::string title;
  std::vector<std::string> breaches;
};

/// A run with its faults, then one with none. Returns the promises that were broken.
Report play(Seed seed, std::ostream* trace = nullptr);

}  // namespace sparkops::sim
