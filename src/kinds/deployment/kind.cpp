#include <algorithm>
#include <set>

#include "kinds/deployment/workload.hpp"
#include "sparkops/api/names.hpp"
#include "sparkops/kinds/deployment.hpp"

namespace sparkops::deployment {
namespace {

class ServerKind final : public model::Kind {
 public:
  ServerKind(const api::Type& type, const std::string& short_name)
      : info_{.type = type,
              .short_names = {short_name},
              .needs_mark = true,
              .operator_name = "Kubernetes",
              .own_label_prefixes = {"spark-role", "spark-app-", "spark-exec-"},
              .children = {api::types::config_map},
              .held = type == deployment_type ? std::vector{replica_set_type} : std::vector<api::Type>(),
              .suspend_field = {{"replicas", 0}},
              .endpoints = {model::EndpointName::Connect, model::EndpointName::Thrift, model::EndpointName::Ui}} {}

  [[nodiscard]] const model::KindInfo& info() const override { return info_; }

  [[nodiscard]] bool recognises(const Json& object) const override {
    return model::is_marked_as_ours(object) || recognised_container(json::at(object, "spec.template.spec")) != nullptr;
  }

  [[nodiscard]] model::Members members_of(const api::Object& resource) const override {
    model::Members members{.pod_selectors = {selector_of(resource), {{"spark-role", "executor"}}},
                           .own_pods = json::at(resource.body, "spec.selector")};
    if (members.pod_selectors.front().empty()) return {};
    for (const std::string& name : settings_config_maps(json::at(resource.body, "spec.template.spec"))) {
      if (api::is_dns_name(name)) members.children.push_back({api::types::config_map, resource.meta.ns, name});
    }
    return members;
  }

  void drop_strangers(const api::Object& resource, std::vector<api::Pod>& pods) const override {
    std::set<std::string> servers;
    for (const api::Pod& pod : pods) {
      if (is_server_of(resource, pod)) servers.insert(pod.meta.uid);
    }
    std::erase_if(pods, [&](const api::Pod& pod) {
      return !servers.contains(pod.meta.uid) && std::ranges::none_of(pod.meta.owners, [&](const api::Owner& owner) {
        return servers.contains(owner.uid);
      });
    });
  }

  [[nodiscard]] std::unique_ptr<model::Workload> load(const model::Snapshot& snapshot) const override {
    return std::make_unique<ServerWorkload>(snapshot);
  }

  [[nodiscard]] model::Import import_spec(const Json& file_spec, const Json& stored_spec,
                                          const model::CrdKeeps& /*keeps*/) const override {
    return {completed_from(file_spec, stored_spec)};
  }

  [[nodiscard]] Json revision_of(Json spec) const override {
    for (const char* key : {"replicas", "paused"}) spec.erase(key);
    return restart_mark.removed_from(std::move(spec));
  }

 private:
  model::KindInfo info_;
};

}  // namespace

const model::Kind& deployment_kind() {
  static const ServerKind instance(deployment_type, "deploy");
  return instance;
}

const model::Kind& stateful_set_kind() {
  static const ServerKind instance(stateful_set_type, "sts");
  return instance;
}

}  // namespace sparkops::deployment
