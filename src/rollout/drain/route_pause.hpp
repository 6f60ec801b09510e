#pragma once

#include "rollout/drain/work_check.hpp"

namespace sparkops::rollout {

/// Whether the address is the server's, at a balancer that sends a pod nothing until its own health check passes.
bool is_balanced(const judge::Reconciliation& current, const route::Address& address);
/// How long the routes to the server may take to follow a change of its Service.
Duration time_to_follow(const judge::Reconciliation& current);

/// A route follows a switch late, and a session that begins meanwhile would lose its server with its next call. So the
/// route is paused first, and the look that counts is taken when no call gets through.
class RoutePause {
 public:
  RoutePause(Run& run, WorkCheck& work) : run_(run), work_(work) {}

  /// Done when the Services are paused and the servers have no work, and at once under --force. It leaves nothing
  /// paused when it returns a wait.
  Pending await_quiet(const std::vector<const api::Pod*>& servers, const std::vector<const api::Object*>& services);
  /// Resumes what this run or an earlier one has paused. The same write sends it to `next`, since Traefik takes 2 s to
  /// follow a second one.
  void resume(const api::Pod* next = nullptr);
  std::optional<CleanUp> clean_up();

 private:
  model::Work look(const std::vector<const api::Pod*>& servers);
  void patch(const api::Object& service, const Json& patch);

  Run& run_;
  WorkCheck& work_;
  bool may_be_paused_ = false;  // By this run, which the view may not show yet.
};

}  // namespace sparkops::rollout
