#include <algorithm>

#include "kinds/ray/assess.hpp"
#include "kinds/ray/edits.hpp"
#include "kinds/ray/endpoints.hpp"
#include "kinds/ray/gcs.hpp"
#include "kinds/ray/load.hpp"
#include "kinds/ray/logs.hpp"
#include "kinds/ray/proof.hpp"
#include "kinds/ray/render.hpp"
#include "kinds/ray/serve.hpp"
#include "kinds/ray/trials.hpp"
#include "kinds/ray/work.hpp"
#include "kinds/ray/worker_load.hpp"
#include "sparkops/api/names.hpp"
#include "sparkops/base/version.hpp"
#include "sparkops/kinds/ray.hpp"
#include "sparkops/model/builders.hpp"

namespace sparkops::ray {
namespace {

class RayWorkload final : public model::Workload,
                          public model::Rolling,
                          public model::WorkerDrain,
                          public model::ApplicationHost {
 public:
  RayWorkload(const model::Snapshot& snapshot, const std::string& path)
      : snapshot_(snapshot), spec_(decode_spec(snapshot.wanted, path)) {}

  [[nodiscard]] model::Desired render() const override { return ray::render(spec_, snapshot_.wanted); }
  [[nodiscard]] model::Assessment assess(const model::Desired& desired) const override {
    return ray::assess(spec_, snapshot_, desired);
  }
  [[nodiscard]] std::vector<model::Endpoint> endpoints() const override { return endpoints_of(spec_, snapshot_); }
  [[nodiscard]] const model::Rolling* rolling() const override { return this; }

  [[nodiscard]] model::SpecEdit with_image(const std::string& image, const std::string& group) const override {
    return ray::with_image(spec_, snapshot_.spec(), image, group);
  }
  [[nodiscard]] model::SpecEdit with_images(const StringMap& images) const override {
    return ray::with_images(spec_, snapshot_.spec(), images);
  }
  [[nodiscard]] model::SpecEdit with_set_from(const Json& earlier_spec, const std::string& set) const override {
    return with_group_from(spec_, snapshot_.spec(), earlier_spec, set);
  }
  [[nodiscard]] model::SpecEdit with_token_login() const override {
    return ray::with_token_login(spec_, snapshot_.spec());
  }
  [[nodiscard]] model::Trials trials(const model::Desired& desired,
                                     const std::set<std::string>& changing) const override {
    return plan_trials(spec_, snapshot_, desired, changing);
  }
  [[nodiscard]] std::optional<model::Refusal> judge_images(
      const std::vector<model::ImageReport>& reports) const override {
    return compare_versions(spec_, snapshot_, reports);
  }
  [[nodiscard]] bool serves(model::PodAccess& access, const api::Pod& server) const override {
    return Dashboard(access, spec_, server).serves();
  }
  [[nodiscard]] model::Proof prove(model::PodAccess& access, const api::Pod& server,
                                   const model::ProofRequest& request) const override {
    return prove_by_job({access, spec_, server}, request);
  }
  [[nodiscard]] model::Work running_work(model::PodAccess& access, const api::Pod& server,
                                         const model::Waiver& waiver) const override {
    return ray::running_work({access, spec_, server}, waiver, snapshot_.now);
  }
  [[nodiscard]] model::LogFiles log_files(model::PodAccess& access, const api::Pod& server,
                                          const std::vector<api::Pod>& pods) const override {
    return ray::log_files({access, spec_, server}, pods);
  }
  [[nodiscard]] std::optional<model::JobLog> job_log(model::PodAccess& access, const api::Pod& server,
                                                     const std::string& id) const override {
    return ray::job_log({access, spec_, server}, id);
  }

  [[nodiscard]] const model::WorkerDrain* worker_drain() const override { return this; }
  [[nodiscard]] model::WorkerLoad load_on(model::PodAccess& access, const api::Pod& server,
                                          const std::vector<api::Pod>& workers,
                                          const model::Waiver& waiver) const override {
    return ray::load_on({access, spec_, server}, workers, waiver);
  }
  void close_intake(model::PodAccess& access, const api::Pod& server,
                    const model::WorkerLoad::Node& node) const override {
    Dashboard head(access, spec_, server);
    gcs::drain_node(head, node.id);
  }
  void move(model::PodAccess& access, const api::Pod& server, const model::WorkerLoad::Move& move) const override {
    Dashboard head(access, spec_, server);
    gcs::stop_actor(head, move.id);
  }

  /// With GCS fault tolerance, a new head reloads the Serve applications by itself.
  [[nodiscard]] const model::ApplicationHost* application_host() const override {
    return spec_.fault_tolerance.enabled ? nullptr : this;
  }
  [[nodiscard]] model::Applications applications(model::PodAccess& access, const api::Pod& server) const override {
    return serve_applications({access, spec_, server});
  }
  void deploy(model::PodAccess& access, const api::Pod& server,
              const model::Applications& applications) const override {
    deploy_to_serve({access, spec_, server}, applications);
  }

 private:
  const model::Snapshot& snapshot_;
  Spec spec_;
};

/// KubeRay copies a RayJob's annotations to each of its clusters, and the job's route must not be made twice.
bool has_inherited_routes(const api::Metadata& cluster) {
  const api::Writer* ours = cluster.writer(product_name);
  return cluster.annotations.contains(api::keys::expose) &&
         (ours == nullptr || std::ranges::count(ours->annotations, api::keys::expose) == 0);
}

class RayKind final : public model::Kind {
 public:
  [[nodiscard]] const model::KindInfo& info() const override { return info_; }
  [[nodiscard]] std::unique_ptr<model::Workload> load(const model::Snapshot& snapshot) const override {
    return load_cluster(snapshot, "spec");
  }
  [[nodiscard]] model::Import import_spec(const Json& file_spec, const Json& stored_spec,
                                          const model::CrdKeeps& keeps) const override {
    return ray::import_spec(file_spec, stored_spec, keeps);
  }
  [[nodiscard]] Json revision_of(Json spec) const override { return without_scale(std::move(spec)); }

  /// With KubeRay's defaults, which it relies on: Helm would install it and leave our CRD in place.
  [[nodiscard]] Json own_crd() const override {
    Json group = {{"type", "object"}, {"x-kubernetes-preserve-unknown-fields", true}};
    for (const auto& [key, value] : json::fields(group_defaults()))
      group["properties"][key] = {{"type", "integer"}, {"default", value}};
    Json crd = model::minimal_crd(info_);
    crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]["properties"]["workerGroupSpecs"] = {
        {"type", "array"}, {"items", group}};
    return crd;
  }

  /// A RayService replaces its cluster under a new name, and the address must outlive that.
  [[nodiscard]] std::optional<api::Ref> holder_of(const api::Object& resource) const override {
    const api::Owner* maker = maker_of(resource);
    if (maker == nullptr) return std::nullopt;
    if (maker->kind == service_type.kind) return api::Ref{service_type, resource.meta.ns, maker->name};
    if (maker->kind == job_type.kind && has_inherited_routes(resource.meta))
      return api::Ref{job_type, resource.meta.ns, maker->name};
    return std::nullopt;
  }

 private:
  model::KindInfo info_{
      .type = type,
      .operator_name = "KubeRay",
      .rejection_reason = "InvalidRayCluster",
      .name_label = name_label,
      .own_label_prefixes = {"ray.io/"},
      .is_queued_whole = true,
      .companions = {api::types::role_binding},
      .holders = {service_type, job_type},
      .suspend_field = {{.path = "suspend", .value = true, .autoscalers_flag = "idleSuspend"}},
      .endpoints = {model::EndpointName::Dashboard, model::EndpointName::Client, model::EndpointName::Serve},
      .ingress_fields = {"headGroupSpec.enableIngress", "headGroupSpec.ingressOptions", "headGroupSpec.ingressHost",
                         "headGroupSpec.ingressPath", "headGroupSpec.ingressPathType", "headGroupSpec.ingressTLS",
                         "headGroupSpec.ingressSpec"},
      .field_reasons = {{"rayStartParams", "rayStartParams changed"}},
      .login_names = {"RAY_AUTH_MODE", "RAY_AUTH_TOKEN", api::keys::login}};
};

}  // namespace

std::unique_ptr<model::Workload> load_cluster(const model::Snapshot& snapshot, const std::string& path) {
  return std::make_unique<RayWorkload>(snapshot, path);
}

const model::Kind& kind() {
  static const RayKind instance;
  return instance;
}

}  // namespace sparkops::ray
