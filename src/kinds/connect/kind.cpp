#include "kinds/connect/arguments.hpp"
#include "kinds/connect/assess.hpp"
#include "kinds/connect/drift.hpp"
#include "kinds/connect/render.hpp"
#include "kinds/connect/stand_in.hpp"
#include "sparkops/base/error.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/kinds/connect.hpp"
#include "sparkops/kinds/spark/executors.hpp"
#include "sparkops/kinds/spark/pods.hpp"
#include "sparkops/kinds/spark/proof.hpp"
#include "sparkops/kinds/spark/releases.hpp"
#include "sparkops/kinds/spark/server.hpp"
#include "sparkops/kinds/spark/shutdown.hpp"
#include "sparkops/kinds/spark/trial.hpp"
#include "sparkops/kinds/spark/ui.hpp"
#include "sparkops/model/builders.hpp"

namespace sparkops::connect {
namespace {

/// A port name that marks a pod as api::keys::login does, for an operator that drops the template's labels.
const std::string login_port = "sparkops-login";

class ConnectWorkload final : public model::Workload,
                              public model::Rolling,
                              public model::Handover,
                              public model::Shutdown {
 public:
  explicit ConnectWorkload(const model::Snapshot& snapshot)
      : snapshot_(snapshot), spec_(decode_spec(snapshot.wanted)) {}

  [[nodiscard]] model::Desired render() const override { return connect::render(spec_, snapshot_.wanted); }
  [[nodiscard]] model::Assessment assess(const model::Desired& desired) const override {
    return connect::assess(spec_, snapshot_, desired);
  }

  [[nodiscard]] std::vector<model::Endpoint> endpoints() const override {
    const Json next = bare_server(spec_);
    const Json& main = model::main_container(next, spark::driver_container);
    spark::Endpoints served(spec_.name,
                            {spec_.conf, json::member(next, "spec"), json::text(main, "name"), spec_.spark_version},
                            spark::Front::Connect);
    const api::Pod* stand_in = snapshot_.serving_stand_in();
    std::vector servers{snapshot_.stand_in.server(), active_server(snapshot_)};
    if (stand_in != nullptr) std::ranges::reverse(servers);
    std::erase(servers, nullptr);
    for (const api::Pod* server : servers) {
      const api::UnpackedPod live(*server);
      const Json& container = live.container(spec_.server.container);
      served.add_server(*server, {live_settings(container, spec_.conf), live.spec, json::text(container, "name"),
                                  spec_.spark_version});
    }
    served.clients->route.declared = spec_.ingress;
    served.clients->route.declared_at = "spec.server.ingress";
    std::vector<model::Endpoint> endpoints = served.all();
    for (model::Endpoint& endpoint : endpoints) {
      endpoint.backend.selector = server_selector(spec_);
      endpoint.backend.needs_ready = main.contains("readinessProbe");
      if (stand_in != nullptr) endpoint.backend.detour = {{role_label, stand_in_role}};
    }
    return endpoints;
  }

  [[nodiscard]] const model::Rolling* rolling() const override { return this; }

  [[nodiscard]] model::SpecEdit with_image(const std::string& image, const std::string& group) const override {
    spark::refuse_group(group);
    model::SpecEdit edit = with_images({{"server", image}, {"executors", image}});
    if (image != spec_.server.image &&
        spark::lacks_pod_ip_setting(start_settings(spec_, snapshot_.wanted, snapshot_.mode), image)) {
      edit.spec["sparkConf"][spark::pod_ip_setting] = "false";
      edit.notes.push_back(spark::note_on_pod_ip_setting());
    }
    return edit;
  }

  [[nodiscard]] model::SpecEdit with_images(const StringMap& images) const override {
    Json spec = snapshot_.spec();
    const std::string server = spark::setting(images, "server", spec_.server.image);
    const std::string executor =
        spark::setting(images, "executors", spec_.server.image == spec_.executor.image ? server : spec_.executor.image);
    if (server == spec_.server.image && executor == spec_.executor.image) return {std::move(spec)};
    if (spec.contains("image")) spec["image"] = server;
    set_template_image(spec, "server", spark::driver_container, server);
    set_template_image(spec, "executor", spark::executor_container, executor);
    // This setting overrides the template's image, unless the operator's webhook has denied it.
    if (const char* key = "spark.kubernetes.executor.container.image"; spec_.conf.contains(key))
      spec["sparkConf"][key] = executor;
    model::SpecEdit edit{std::move(spec)};
    spark::move_version("sparkVersion", spec_.server.image, server, edit);
    return edit;
  }

  [[nodiscard]] model::SpecEdit with_token_login() const override {
    Json spec = snapshot_.spec();
    Json& container = model::main_container(spec["server"]["template"], spark::driver_container);
    model::remove_named(container, "env", spark::token_variable);
    model::add_secret_env(container, spark::token_variable, spark::token_secret_name(spec_.name), spark::token_key);
    model::remove_named(container, "ports", login_port);
    container["ports"].push_back({{"name", login_port}, {"containerPort", spark::connect_port(spec_.conf)}});
    return {std::move(spec)};
  }

  [[nodiscard]] model::Trials trials(const model::Desired& desired,
                                     const std::set<std::string>& /*changing*/) const override {
    return {.server = trial_server(spec_, snapshot_), .starts_executor = true, .images = spark::image_trials(desired)};
  }
  [[nodiscard]] std::optional<model::Refusal> judge_images(
      const std::vector<model::ImageReport>& reports) const override {
    return refuse_release(spec_, snapshot_, spark::release_in(reports));
  }

  [[nodiscard]] model::Proof prove(model::PodAccess& access, const api::Pod& server,
                                   const model::ProofRequest& /*request*/) const override {
    return spark::prove_by_query(access, server, container_of(server), spec_.conf);
  }

  [[nodiscard]] bool serves(model::PodAccess& access, const api::Pod& server) const override {
    const Json container = container_of(server);
    return spark::connect_serves(access, server, container, live_settings(container, spec_.conf));
  }

  [[nodiscard]] model::Work running_work(model::PodAccess& access, const api::Pod& server,
                                         const model::Waiver& waiver) const override {
    const Json container = container_of(server);
    return spark::running_work(access, server, container, live_settings(container, spec_.conf), spark::Front::Connect,
                               waiver, snapshot_.now);
  }

  [[nodiscard]] model::ExecutorLoads executor_loads(model::PodAccess& access, const api::Pod& server) const override {
    return spark::executor_loads(access, server, live_settings(container_of(server), spec_.conf), snapshot_.pods);
  }

  [[nodiscard]] const model::Handover* handover() const override { return this; }
  [[nodiscard]] Json stand_in() const override { return stand_in_pod(spec_, snapshot_); }
  [[nodiscard]] std::string why_only_one() const override {
    if (!spark::may_share_derby(spec_.conf, bare_server(spec_))) return {};
    return "its Hive catalog names no remote metastore, and Derby lets only one server open a database on a shared "
           "volume";
  }

  [[nodiscard]] const model::Shutdown* shutdown() const override { return this; }

  [[nodiscard]] bool needs_clean_stop(const api::Pod& server) const override {
    return spark::is_on(live_settings(container_of(server), spec_.conf), "spark.eventLog.enabled");
  }

  void stop(model::PodAccess& access, const api::Pod& server) const override {
    const Json container = container_of(server);
    spark::stop_connect_server(access, server, container, live_settings(container, spec_.conf));
  }

 private:
  [[nodiscard]] Json container_of(const api::Pod& server) const { return server.container(spec_.server.container); }

  /// Only where the template has an image of its own, or spec.image would not do.
  static void set_template_image(Json& spec, const char* role, const std::string& container, const std::string& image) {
    const bool has_own =
        !json::text(model::main_container(json::member(json::member(spec, role), "template"), container), "image")
             .empty();
    if (has_own || json::text(spec, "image") != image)
      model::main_container(spec[role]["template"], container)["image"] = image;
  }

  const model::Snapshot& snapshot_;
  Spec spec_;
};

class ConnectKind final : public model::Kind {
 public:
  [[nodiscard]] const model::KindInfo& info() const override { return info_; }
  [[nodiscard]] std::unique_ptr<model::Workload> load(const model::Snapshot& snapshot) const override {
    return std::make_unique<ConnectWorkload>(snapshot);
  }

  [[nodiscard]] model::Import import_spec(const Json& file_spec, const Json& /*stored_spec*/,
                                          const model::CrdKeeps& keeps) const override {
    model::Import import{.spec = file_spec};
    if (!json::at(file_spec, "server.ingress").is_null() && !keeps("spec.server.ingress"))
      import.set_aside.emplace_back("server.ingress");
    return import;
  }

  [[nodiscard]] Json revision_of(Json spec) const override {
    return suspend_field().is_set_in(spec) ? suspend_field().lifted_from(spec, nullptr) : spec;
  }

  [[nodiscard]] Json own_crd() const override {
    Json crd = model::minimal_crd(info_);
    // The API server asks this of every group under k8s.io.
    crd["metadata"]["annotations"]["api-approved.kubernetes.io"] = "unapproved, a stand-in for the operator's own CRD";
    return crd;
  }

  [[nodiscard]] Json extend_crd(const Json& installed) const override {
    Json operations = Json::array();
    const Json::array_t& versions = json::list(installed, "spec.versions");
    for (std::size_t index = 0; index < versions.size(); ++index) {
      const Json& server =
          json::at(versions[index], "schema.openAPIV3Schema.properties.spec.properties.server.properties");
      if (!server.is_object() || server.contains("ingress")) continue;
      operations.push_back(
          {{"op", "add"},
           {"path",
            fmt::format("/spec/versions/{}/schema/openAPIV3Schema/properties/spec/properties/server/properties/ingress",
                        index)},
           {"value",
            {{"type", "object"},
             {"x-kubernetes-preserve-unknown-fields", true},
             {"description", "The server's Ingress, which kubectl sparkops makes."}}}});
    }
    return operations;
  }

 private:
  model::KindInfo info_{
      .type = type,
      .short_names = {"sparkconn"},
      .operator_name = operator_name,
      .name_label = name_label,
      .own_label_prefixes = {"sparkoperator.k8s.io/", "spark-role", "spark-app-", "spark-exec-", "spark-version"},
      .has_config_maps = true,
      .suspend_field = suspend_field(),
      .endpoints = {model::EndpointName::Connect, model::EndpointName::Ui},
      .ingress_fields = {"server.ingress"},
      .field_reasons = {{"executor template", "the executor template changed"},
                        {"executor image", "the executor image changed"},
                        {"sparkConf", "the settings changed"}},
      .login_names = {spark::token_variable, login_port}};
};

}  // namespace

const model::Kind& kind() {
  static const ConnectKind instance;
  return instance;
}

}  // namespace sparkops::connect
