#include "rollout/reconcile/routes.hpp"

#include <algorithm>

#include "sparkops/api/names.hpp"
#include "sparkops/expose/checks.hpp"

namespace sparkops::rollout {
namespace {

/// Equal for two steps that would write the same.
Json content_of(const model::Step& step) {
  const auto* patch = std::get_if<model::Patch>(&step.operation);
  return Json::array({step.uid(), step.desired(), patch != nullptr ? patch->patch : Json()});
}

/// Whether another run has written the route, or the pod that was to be labelled is gone.
bool is_outdated(const model::Step& step, const Error& error) {
  return step.part == model::Part::Route && step.action() == model::Action::Update &&
         (error.fault() == Fault::NotFound || error.fault() == Fault::Conflict ||
          (error.fault() == Fault::Rejected && step.target.type == api::types::pod));
}

}  // namespace

bool RouteReconciler::is_due(const model::Step& step) const {
  if (step.part == model::Part::Pods || step.held_back) return false;
  // No step is taken twice, or a webhook or a controller that undoes it would keep the run going for ever.
  const auto before = written_.find(step.target);
  return before == written_.end() || before->second != content_of(step);
}

void RouteReconciler::take(const model::Step& step) {
  run_.cache.reread_related_objects();
  try {
    expose::take_step(run_.session(), run_.owner(), step);
  } catch (const Error& error) {
    if (!is_outdated(step, error)) throw;
    throw Error(Fault::Unavailable, error.object(), error.cause());
  }
  run_.has_written = true;
  written_[step.target] = content_of(step);
  if (step.part == model::Part::Route) last_route_step_ = {step, run_.now()};
  // The only step on the resource that is left after the Store stage is its deletion.
  if (step.part == model::Part::Spec) run_.has_deleted_resource = true;
}

Pending RouteReconciler::take_steps() {
  Pending wait;
  for (const model::Step& step : run_.current().plan.steps) {
    if (!is_due(step)) continue;
    const bool awaits_controller = last_route_step_ && route::hands_over(last_route_step_->step, step) &&
                                   run_.since(last_route_step_->time) < route::controller_lag;
    if (awaits_controller || run_.has_deleted_resource) break;
    take(step);
    wait = look_again();
  }
  return wait;
}

Pending RouteReconciler::await_controller() {
  Wait wait{"the ingress controller to take up the new route"};
  if (last_route_step_ && run_.current().routes.awaits_status) {
    if (run_.since(last_route_step_->time) < route::controller_lag) return wait;
    // The route's status is read once more. What a slower controller makes due is left to the next run.
    last_route_step_.reset();
    run_.cache.reread_related_objects();
    return look_again();
  }
  const auto& steps = run_.current().plan.steps;
  return std::ranges::any_of(steps, [&](const model::Step& step) { return is_due(step); }) ? Pending(wait) : done;
}

void RouteReconciler::adopt_shortcuts() {
  open_shortcuts_ = run_.current().routes.shortcuts;
  std::erase_if(open_shortcuts_, [](const route::Shortcut& shortcut) { return !shortcut.is_open; });
}

void RouteReconciler::set_shortcut(const route::Shortcut& shortcut, bool is_open) {
  Json service = shortcut.service;
  if (is_open) service["metadata"]["annotations"].update(shortcut.annotations);
  try {
    run_.client().apply(api::types::service, service, {.force = true});
  } catch (const Error& error) {
    // A shortcut only saves time, so it fails no run.
    if (error.is_transient() || error.fault() == Fault::Interrupted) throw;
  }
}

void RouteReconciler::open_shortcuts() {
  if (std::exchange(has_tried_shortcuts_, true)) return;
  for (const route::Shortcut& shortcut : run_.current().routes.shortcuts) {
    open_shortcuts_.push_back(shortcut);  // First, since the answer to the write may be lost.
    set_shortcut(shortcut, true);
    const std::string message = api::ref_of(api::types::service, shortcut.service).brief() +
                                " leads to the new pod, which answers before its readiness probe has noticed";
    run_.reporter.detail(message);
    run_.record_event("RoutedEarly", message);
  }
}

void RouteReconciler::close_shortcuts() {
  for (; !open_shortcuts_.empty(); open_shortcuts_.pop_back()) set_shortcut(open_shortcuts_.back(), false);
}

Pending RouteReconciler::steer_traffic() {
  const api::Pod* server = run_.current().server();
  const bool is_new = server != nullptr && run_.approval.is_new(*server);
  if (is_new && !server->ready) {
    server_ready_since_.reset();
    if (run_.holds_lease() && monitor_.has_answered(*server)) open_shortcuts();
    return done;
  }
  if (is_new && std::ranges::any_of(run_.current().routes.addresses, &route::Address::routed)) {
    if (!server_ready_since_) server_ready_since_ = run_.now();
    // A shortcut that is closed before the ingress controller has learnt of Ready leaves it with no backend.
    if (run_.since(*server_ready_since_) < route::controller_lag) return Wait{"the routes to lead to the new pod"};
  }
  close_shortcuts();
  return done;
}

}  // namespace sparkops::rollout
