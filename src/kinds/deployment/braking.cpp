#include "kinds/deployment/braking.hpp"

#include <algorithm>
#include <ranges>

#include "sparkops/base/text.hpp"

namespace sparkops::deployment {
namespace {

Json partition_at(Json index) {
  return {{"updateStrategy", {{"rollingUpdate", {{"partition", std::move(index)}}}}}};
}

/// A partition counts from the StatefulSet's first ordinal.
std::map<std::int64_t, const api::Pod*> servers_by_index(const model::Snapshot& snapshot) {
  std::map<std::int64_t, const api::Pod*> servers;
  const std::int64_t first = json::integer(snapshot.spec(), "ordinals.start").value_or(0);
  for (const api::Pod& pod : snapshot.pods) {
    const auto ordinal = text::to_integer(pod.meta.name.substr(pod.meta.name.rfind('-') + 1));
    if (ordinal && pod.active() && is_server_of(snapshot.wanted, pod)) servers[*ordinal - first] = &pod;
  }
  return servers;
}

}  // namespace

std::optional<model::Brake> brake_for(const model::Snapshot& snapshot, const Controller& controller) {
  const Json& spec = snapshot.spec();
  if (!controller.holds_back.empty()) return std::nullopt;
  if (controller.overlaps) return model::Brake{{{"paused", true}}, {{"paused", nullptr}}};
  if (snapshot.wanted.type != stateful_set_type || servers_by_index(snapshot).size() < 2) return std::nullopt;
  const bool has_partition = json::integer(spec, "updateStrategy.rollingUpdate.partition").has_value();
  return model::Brake{partition_at(replicas_in(spec)),
                      has_partition ? partition_at(0) : Json{{"updateStrategy", {{"rollingUpdate", nullptr}}}}};
}

std::optional<model::Turn> next_turn(const model::Snapshot& snapshot, const Controller& controller) {
  if (snapshot.wanted.type != stateful_set_type) return std::nullopt;
  const int replicas = replicas_in(snapshot.spec());
  const auto servers = servers_by_index(snapshot);
  const auto is_in_status = [&](const char* count) { return json::integer(snapshot.wanted.body, count) == replicas; };
  const bool is_whole = std::cmp_equal(servers.size(), replicas) && is_in_status("status.replicas") &&
                        is_in_status("status.availableReplicas") &&
                        std::ranges::all_of(servers, [](const auto& server) { return server.second->ready; });
  const api::Pod* successor = nullptr;
  for (const auto& [index, pod] : std::ranges::reverse_view(servers)) {
    // One that is not Ready must be past the partition, or it would come back as it is when it is deleted.
    if (index < replicas && controller.old_pods.contains(pod->meta.uid))
      return model::Turn{pod, successor, is_whole || !pod->ready, partition_at(index)};
    if (index < replicas) successor = pod;
  }
  return std::nullopt;
}

std::optional<model::Refusal> unguarded_turns(const model::Snapshot& snapshot, const Controller& controller,
                                              bool has_new_template) {
  if (!snapshot.stored) return std::nullopt;
  const Json& spec = snapshot.spec();
  const int running = replicas_in(json::member(snapshot.stored->body, "spec"));
  const std::string cause = "Kubernetes would stop its servers one after another, while the later ones still take work";
  if (has_new_template && controller.rolls_without_surge && running > 1)
    return model::Refusal{cause, "Give spec.strategy a maxSurge of 1 or more, or the type Recreate."};
  if (snapshot.wanted.type == stateful_set_type && running - replicas_in(spec) > 1 &&
      json::text(spec, "podManagementPolicy") != "Parallel")
    return model::Refusal{cause, "Lower spec.replicas by one at a time."};
  return std::nullopt;
}

}  // namespace sparkops::deployment
