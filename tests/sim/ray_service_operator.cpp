// KubeRay's RayService controller under the strategy NewCluster, for a cluster that is only a head.
#include "sim/operators.hpp"
#include "sim/servers.hpp"

namespace sparkops::sim {
namespace {

class RayService {
 public:
  RayService(World& world, const Object& seen)
      : world_(world),
        service_(seen),
        active_(cluster_in("status.activeServiceStatus.rayClusterName")),
        pending_(cluster_in("status.pendingServiceStatus.rayClusterName")) {}

  RequeueAfter reconcile() {
    const bool is_suspended = json::boolean(service_->body, "spec.suspend").value_or(false);
    for (Object* cluster : {&active_, &pending_}) {
      if (is_suspended && *cluster) world_.store.erase(std::exchange(*cluster, nullptr));
    }
    // Only the newest cluster is compared, so a spec that is put back during an upgrade gets a new cluster too.
    const Object newest = pending_ ? pending_ : active_;
    if (!is_suspended && (!newest || newest->body["spec"] != config()))
      retire(std::exchange(pending_, create_cluster()));
    if (pending_ && run_application(*pending_) == "RUNNING")
      retire(std::exchange(active_, std::exchange(pending_, nullptr)));

    const Json status = {{"observedGeneration", generation_of(*service_)},
                         {"conditions", {{{"type", "Suspended"}, {"status", is_suspended ? "True" : "False"}}}},
                         {"activeServiceStatus", status_of(active_)},
                         {"pendingServiceStatus", status_of(pending_)}};
    Json body = world_.resource()->body;
    json::erase(body, "status.lastUpdateTime");
    if (std::exchange(body["status"], status) != status) {
      body["status"]["lastUpdateTime"] = format_time(world_.timeline.now());
      world_.store.write(service_->plural, std::move(body), manager);
    }
    return pending_ ? RequeueAfter(2s) : std::nullopt;
  }

 private:
  static constexpr const char* origin_label = "ray.io/originated-from-cr-name";
  static constexpr const char* manager = "kuberay-operator";

  [[nodiscard]] const Json& config() const { return json::at(service_->body, "spec.rayClusterConfig"); }
  [[nodiscard]] Object cluster_in(std::string_view field) const {
    return world_.store.now().get("rayclusters", json::text(world_.resource()->body, field));
  }

  Object create_cluster() {
    const Json metadata = {{"generateName", service_->name + "-"},
                           {"labels", {{origin_label, service_->name}}},
                           {"ownerReferences", {owner_reference(*service_)}}};
    return world_.store.write(
        "rayclusters",
        {{"apiVersion", "ray.io/v1"}, {"kind", "RayCluster"}, {"metadata", metadata}, {"spec", config()}}, manager);
  }

  void retire(const Object& cluster) {
    const std::chrono::seconds delay(json::integer(service_->body, "spec.rayClusterDeletionDelaySeconds").value_or(60));
    if (cluster) world_.timeline.after(delay, [&world = world_, cluster] { delete_once_listed(world, cluster); });
  }

  static void delete_once_listed(World& world, const Object& cluster) {
    const Object live = world.store.latest(cluster);
    if (!live || live->labels.contains(origin_label)) return world.store.erase(cluster);
    world.timeline.after(2s, [&world, cluster] { delete_once_listed(world, cluster); });
  }

  /// Creates the head, and deploys to it once it is Ready. Returns the application's status, if it has one yet.
  std::string run_application(const Version& cluster) {
    for (const Object& head : world_.store.now().list("pods")) {
      if (owner_of(*head) != cluster.uid) continue;
      if (!is_ready(*head)) return {};
      if (!has_application(world_, *head)) world_.deployed[head->uid] = world_.timeline.now();
      return application_status(world_, *head);
    }
    create_pod(world_, blueprint_of(world_, cluster).pods.front().pod, cluster, manager);
    return {};
  }

  Json status_of(const Object& cluster) {
    if (!cluster) return Json::object();
    Json status = {{"rayClusterName", cluster->name}};
    if (const std::string application = run_application(*cluster); !application.empty())
      status["applicationStatuses"][application_name]["status"] = application;
    return status;
  }

  World& world_;
  Object service_;
  Object active_;
  Object pending_;
};

}  // namespace

RequeueAfter reconcile_ray_service(World& world, const Object& seen) {
  return RayService(world, seen).reconcile();
}

}  // namespace sparkops::sim
