#pragma once

#include <memory>

#include "sparkops/model/kind.hpp"

namespace sparkops::ray {

inline constexpr api::Type type{"ray.io", "v1", "RayCluster", "rayclusters"};
inline constexpr api::Type service_type{"ray.io", "v1", "RayService", "rayservices"};
inline constexpr api::Type job_type{"ray.io", "v1", "RayJob", "rayjobs"};

/// Adds the cluster of that name, and its pods. The name comes from a status, and may be empty.
void add_cluster(const api::Object& resource, const std::string& name, model::Members& members);
const std::string& cluster_of(const api::Pod& pod);

/// Whether Kueue stops a cluster for this edit. It compares each group's containers and count with what it admitted,
/// and on a difference deletes every pod and queues the resource again.
bool is_requeued_for(const api::Object& resource, const Json& before, const Json& after);
/// The warning for such an edit.
std::string requeue_warning(const api::Object& resource);

/// A resource that has a RayCluster's spec inside it. All that concerns the cluster is answered as for a RayCluster.
class NestedWorkload : public model::Workload {
 public:
  /// `spec` is what stands at `path`, and `cluster` names the one that clients are sent to, if there is one.
  NestedWorkload(const model::Snapshot& snapshot, const std::string& path, Json spec, const std::string& cluster);
  NestedWorkload(const NestedWorkload&) = delete;
  NestedWorkload& operator=(const NestedWorkload&) = delete;

  [[nodiscard]] model::Desired render() const override;
  [[nodiscard]] std::vector<model::Endpoint> endpoints() const override;
  [[nodiscard]] bool serves(model::PodAccess& access, const api::Pod& server) const override;
  [[nodiscard]] model::Proof prove(model::PodAccess& access, const api::Pod& server,
                                   const model::ProofRequest& request) const override;
  [[nodiscard]] model::Work running_work(model::PodAccess& access, const api::Pod& server,
                                         const model::Waiver& waiver) const override;
  [[nodiscard]] model::LogFiles log_files(model::PodAccess& access, const api::Pod& server,
                                          const std::vector<api::Pod>& pods) const override;
  [[nodiscard]] std::optional<model::JobLog> job_log(model::PodAccess& access, const api::Pod& server,
                                                     const std::string& id) const override;

 protected:
  /// Its edits are of the nested spec.
  [[nodiscard]] const model::Rolling& cluster_rolling() const { return *cluster_->rolling(); }
  /// The set that a pod of any of its clusters is in.
  [[nodiscard]] static std::string set_of(const model::Desired& desired, const api::Pod& pod);
  /// The scale is the live cluster's: an autoscaler, or nothing at all, changes it there.
  void take_scale_of(const std::string& cluster, model::Desired& desired) const;
  struct PodDrift {
    std::vector<model::Change> changes;  // Without repeats.
    std::vector<model::Doubt> doubts;
  };
  /// How the pods of that cluster differ from the cluster's own spec, which KubeRay can change under them.
  [[nodiscard]] PodDrift drift_within(const std::string& cluster, const std::vector<model::PodSet>& sets) const;
  /// The Serve applications on that head. Throws Error.
  [[nodiscard]] model::Applications applications_on(model::PodAccess& access, const api::Pod& head) const;
  /// A rule of KubeRay's that the nested spec, or the resource's name, breaks.
  [[nodiscard]] std::optional<model::Refusal> objection() const;

  [[nodiscard]] const model::Snapshot& snapshot() const { return snapshot_; }

 private:
  const model::Snapshot& snapshot_;
  model::Snapshot nested_;
  std::unique_ptr<model::Workload> cluster_;
};

}  // namespace sparkops::ray
