#pragma once

#include "rollout/health/monitor.hpp"

namespace sparkops::rollout {

/// Keeps the Services, ConfigMaps and routes in line with the plan while the pods are replaced.
class RouteReconciler {
 public:
  RouteReconciler(Run& run, const Monitor& monitor) : run_(run), monitor_(monitor) {}

  /// Takes the steps that are due and touch no pod.
  Pending take_steps();
  /// Waits while a step is due that the ingress controller is not ready for.
  Pending await_controller();

  /// A shortcut is a Service that lists a server before it is Ready. This takes over those that a killed run left open.
  void adopt_shortcuts();
  /// Opens them while a new server answers and its probe has yet to notice. Waits while the routes may not have caught
  /// up with one that is Ready, and then closes them.
  Pending steer_traffic();
  void close_shortcuts();

 private:
  struct TakenStep {
    model::Step step;
    Time time;
  };

  [[nodiscard]] bool is_due(const model::Step& step) const;
  void take(const model::Step& step);
  void open_shortcuts();
  void set_shortcut(const route::Shortcut& shortcut, bool is_open);

  Run& run_;
  const Monitor& monitor_;
  std::map<api::Ref, Json> written_;
  std::optional<TakenStep> last_route_step_;
  std::vector<route::Shortcut> open_shortcuts_;
  bool has_tried_shortcuts_ = false;
  std::optional<Time> server_ready_since_;
};

}  // namespace sparkops::rollout
