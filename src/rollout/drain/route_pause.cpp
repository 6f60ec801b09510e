#include "rollout/drain/route_pause.hpp"

#include <algorithm>

#include "sparkops/model/pause.hpp"

namespace sparkops::rollout {
namespace {

using model::Work;

/// Under a controller the Services may be the user's, so nothing but our pin may change in their selectors.
StringMap labels_that_pick(const judge::Reconciliation& current, const api::Pod& server) {
  const model::Holding* holding = current.workload->holding();
  return holding != nullptr ? holding->pin_to(holding->owner_of(server)) : server.meta.labels;
}

}  // namespace

bool is_balanced(const judge::Reconciliation& current, const route::Address& address) {
  return address.balancer.is_cloud && address.routed && address.endpoint == current.main_endpoint().name;
}

Duration time_to_follow(const judge::Reconciliation& current) {
  const bool has_balancer = std::ranges::any_of(
      current.routes.addresses, [&](const route::Address& address) { return is_balanced(current, address); });
  return has_balancer ? std::chrono::minutes(1) : route::controller_lag;
}

Pending RoutePause::await_quiet(const std::vector<const api::Pod*>& servers,
                                const std::vector<const api::Object*>& services) {
  if (run_.options.force) return done;
  Time asked = run_.now();
  if (const Work work = look(servers); work.state != Work::State::None) return work_.wait_for(work, asked);

  may_be_paused_ = true;
  for (const api::Object* service : services) {
    if (const auto live = run_.client().get(service->ref()))
      patch(*live, model::patch_to_pause(*live, run_.owner().meta.uid));
  }
  run_.reporter.action("pausing the route, so that no session begins during the switch");
  // This is no Wait, because the next poll would resume the Services.
  run_.runtime().sleep(time_to_follow(run_.current()));

  asked = run_.now();
  const Work work = look(servers);
  if (work.state == Work::State::None && run_.since(asked) < longest_look) return work_.conclude(asked);
  resume();
  return work.state == Work::State::None ? work_.conclude(asked) : work_.wait_for(work, asked);
}

void RoutePause::resume(const api::Pod* next) {
  if (!may_be_paused_ && run_.current().paused_services().empty()) return;
  const StringMap labels = next != nullptr ? labels_that_pick(run_.current(), *next) : StringMap();
  for (const api::Object& service :
       run_.client().list({api::types::service, run_.ref().ns}).value_or(std::vector<api::Object>())) {
    if (!model::is_paused_for(service, run_.owner().meta.uid)) continue;
    Json resumption = model::patch_to_resume(service);
    for (const auto& [key, value] : json::string_map(service.body, "spec.selector")) {
      if (labels.contains(key)) resumption["spec"]["selector"][key] = labels.at(key);
    }
    patch(service, resumption);
  }
  may_be_paused_ = false;
}

std::optional<CleanUp> RoutePause::clean_up() {
  if (!may_be_paused_) return std::nullopt;
  return CleanUp{
      [this] {
        resume();
        return done;
      },
      "the route may still be paused, and take no calls; `" + run_.ref().command("rollout") + "` resumes it"};
}

Work RoutePause::look(const std::vector<const api::Pod*>& servers) {
  for (const api::Pod* server : servers) {
    if (Work work = work_.look({.other_pod = server}); work.state != Work::State::None) return work;
  }
  return {Work::State::None};
}

void RoutePause::patch(const api::Object& service, const Json& patch) {
  run_.cache.reread_related_objects();
  run_.has_written = true;
  try {
    run_.client().patch(service.ref(), kube::PatchFormat::Merge, patch);
  } catch (const Error& error) {
    if (error.fault() != Fault::Conflict) throw;
    throw Error(Fault::Unavailable, error.object(), error.cause());  // The next poll reads the Service again.
  }
}

}  // namespace sparkops::rollout
