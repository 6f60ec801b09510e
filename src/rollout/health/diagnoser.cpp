#include "rollout/health/diagnoser.hpp"

#include "sparkops/inspect/events.hpp"

namespace sparkops::rollout {

std::optional<PodTrouble> Diagnoser::diagnose(const api::Pod& pod, int tolerated_restarts) {
  std::optional<judge::Trouble> trouble = judge::trouble_of(pod, tolerated_restarts);
  if (!trouble) {
    // Between two attempts to pull its image, a container is only being created.
    if (pod.phase != api::PodPhase::Pending) troubled_since_.erase(pod.meta.uid);
    return std::nullopt;
  }
  auto& [kind, began] = troubled_since_.try_emplace(pod.meta.uid, trouble->kind, run_.now()).first->second;
  if (std::exchange(kind, trouble->kind) != trouble->kind) began = run_.now();
  if (kind != judge::Trouble::Kind::Crash)
    trouble = judge::trouble_of(pod, tolerated_restarts, events_of(pod.ref(), pod.meta.uid)).value_or(*trouble);
  PodTrouble diagnosed{*trouble, run_.since(began)};
  diagnosed.is_hopeless = trouble->outlasts_hope(diagnosed.lasted);
  if (diagnosed.is_hopeless) diagnosed.cause = inspect::explain(run_.client(), pod, *trouble);
  return diagnosed;
}

const std::vector<judge::Event>& Diagnoser::events_of(const api::Ref& object, const std::string& uid) {
  return events_[object.name + uid].get(run_.runtime(), std::chrono::seconds(3),
                                        [&] { return inspect::recent_events(run_.client(), object, uid); });
}

}  // namespace sparkops::rollout
