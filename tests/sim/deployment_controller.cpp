// The Deployment and ReplicaSet controllers, for one replica.
#include <algorithm>

#include "sim/controllers.hpp"
#include "sim/operators.hpp"
#include "sparkops/api/names.hpp"
#include "sparkops/base/crypto.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::sim {
namespace {

bool is_claimed(const Version& replica_set, const Version& deployment) {
  return api::selects(json::at(deployment.body, "spec.selector"), replica_set.labels);
}

Object replica_set_of(World& world, const Version& deployment, bool may_create) {
  Json pod = json::at(deployment.body, "spec.template");
  std::string hash = crypto::sha256_hex(json::dump(pod)).substr(0, 10);
  // A ReplicaSet of that name which is not the Deployment's is a collision.
  while (Object known = world.store.now().get("replicasets", deployment.name + "-" + hash)) {
    if (is_claimed(*known, deployment) && !text::contains(known->text, api::keys::superseded)) return known;
    hash = crypto::sha256_hex(hash).substr(0, 10);
  }
  if (!may_create) return nullptr;
  const std::string name = deployment.name + "-" + hash;
  pod.update({{"apiVersion", "v1"}, {"kind", "Pod"}});
  pod["metadata"]["generateName"] = name + "-";
  pod["metadata"]["labels"][template_hash_label] = hash;
  return world.store.write(
      "replicasets",
      {{"apiVersion", "apps/v1"},
       {"kind", "ReplicaSet"},
       {"metadata",
        {{"name", name}, {"labels", pod["metadata"]["labels"]}, {"ownerReferences", {owner_reference(deployment)}}}},
       {"spec", {{"template", pod}}}},
      controller_manager);
}

/// A Deployment sees only the ReplicaSets that its selector takes.
std::vector<Object> claimed_servers(const World& world, const Version& deployment) {
  std::vector<Object> servers = world.servers();
  std::erase_if(servers, [&](const Object& pod) {
    const Object owner = world.store.now().get("replicasets", deployment.name + "-" + pod->label(template_hash_label));
    return !is_claimed(*owner, deployment);
  });
  return servers;
}

}  // namespace

RequeueAfter reconcile_deployment(World& world, const Object& seen) {
  const bool is_paused = json::boolean(seen->body, "spec.paused").value_or(false);
  const Object replica_set = replica_set_of(world, *seen, !is_paused);
  const auto is_updated = [&](const Object& pod) { return replica_set && owner_of(*pod) == replica_set->uid; };
  const auto is_available = [](const Object& pod) { return is_ready(*pod); };
  const bool recreates = json::text(seen->body, "spec.strategy.type") == "Recreate";

  std::vector<Object> servers = claimed_servers(world, *seen);
  const bool is_suspended = json::integer(seen->body, "spec.replicas") == 0;
  const auto updated = std::ranges::find_if(servers, is_updated);
  const bool has_successor = updated != servers.end() && is_available(*updated);
  for (const Object& pod : servers) {
    if (is_suspended || (!is_paused && !is_updated(pod) && (recreates || has_successor || !is_available(pod))))
      world.store.remove(pod);
  }
  const bool awaits_old_pod =
      recreates && std::ranges::any_of(world.pods(), [&](const Object& pod) { return is_server(*pod); });
  if (updated == servers.end() && !awaits_old_pod && !is_paused && !is_suspended)
    create_pod(world, json::at(replica_set->body, "spec.template"), *replica_set, controller_manager);

  servers = claimed_servers(world, *seen);
  world.store.patch(seen,
                    {{"status",
                      {{"observedGeneration", generation_of(*seen)},
                       {"replicas", servers.size()},
                       {"updatedReplicas", std::ranges::count_if(servers, is_updated)},
                       {"availableReplicas", std::ranges::count_if(servers, is_available)}}}},
                    controller_manager);
  return std::nullopt;
}

}  // namespace sparkops::sim
