#include "sparkops/rbac/rights.hpp"

#include <algorithm>
#include <set>

#include "sparkops/base/text.hpp"

namespace sparkops::rbac {
namespace {

struct Grant {
  Duty duty;
  std::vector<api::Type> types;
  const char* verbs;
  const char* subresource = "";
  bool is_optional = false;
};

Grant optional(Grant grant) {
  grant.is_optional = true;
  return grant;
}

std::vector<Grant> table_for(const model::Kinds& kinds) {
  using namespace api::types;
  std::vector<api::Type> resources;
  std::vector<api::Type> companions;
  std::vector<api::Type> holders;
  std::vector<api::Type> children;
  std::vector<api::Type> held;
  std::vector<api::Type> expiring;
  std::vector<api::Type> operated;  // The kinds that can run with no operator.
  for (const model::Kind* kind : kinds) {
    const model::KindInfo& info = kind->info();
    resources.push_back(info.type);
    std::ranges::copy(info.companions, std::back_inserter(companions));
    std::ranges::copy(info.holders, std::back_inserter(holders));
    std::ranges::copy(info.children, std::back_inserter(children));
    std::ranges::copy(info.held, std::back_inserter(held));
    if (!kind->own_crd().is_null()) operated.push_back(info.type);
    if (info.expires) expiring.push_back(info.type);
  }
  const std::vector route_objects{http_route,     grpc_route,         middleware,          servers_transport,
                                  backend_config, gcp_backend_policy, health_check_policy, target_group};
  return {
      {Duty::Find, resources, "get list"},
      {Duty::Find, {pod, service, config_map}, "get list"},
      optional({Duty::Find, children, "get list"}),
      {Duty::Watch, resources, "list watch"},
      {Duty::Watch, {pod}, "watch"},

      {Duty::Compare, {ingress}, "get list"},
      optional({Duty::Compare, route_objects, "get list"}),
      optional({Duty::Compare, {lease}, "get list"}),
      optional({Duty::Compare, {ingress_class, client_traffic_policy}, "list"}),
      optional({Duty::Compare, companions, "list"}),
      optional({Duty::Compare, {queued_workload, budget}, "list"}),
      optional({Duty::Compare, {gateway, gateway_class, alb_class_params, eks_class_params}, "get"}),
      optional({Duty::Compare, holders, "get"}),

      {Duty::Inspect, {pod}, "get", "log"},
      {Duty::Inspect, {pod}, "get", "proxy"},
      {Duty::Inspect, {event}, "list"},
      optional({Duty::Inspect, {endpoint_slice}, "list"}),
      {Duty::Tunnel, {pod}, "get create", "portforward"},  // From Kubernetes 1.35, a WebSocket takes both.

      {Duty::Route, resources, "patch"},
      {Duty::Route, {service, ingress}, "create patch delete"},
      optional({Duty::Route, route_objects, "create patch delete"}),
      optional({Duty::Route, {pod}, "patch", "status"}),  // Labels a pod, with no right to its spec.
      optional({Duty::Route, holders, "patch"}),
      optional({Duty::Route, {event}, "create list"}),
      {Duty::Mend, {config_map}, "create patch delete"},
      {Duty::KeepSecrets, {secret}, "get create patch delete"},

      {Duty::Roll, {lease}, "get create update patch delete"},
      {Duty::Roll, {pod}, "patch"},
      optional({Duty::Roll, resources, "create"}),
      optional({Duty::Roll, held, "get patch"}),
      optional({Duty::Roll, {service_account, claim}, "get"}),
      optional({Duty::Roll, {quota, autoscaler}, "list"}),
      optional({Duty::Roll, {budget}, "get create patch delete"}),
      optional({Duty::Roll, {local_access_review}, "create"}),
      optional({Duty::Roll, {pod}, "get create", "portforward"}),
      optional({Duty::Roll, {service_account}, "create", "token"}),  // Ray's login by Kubernetes tokens.
      optional({Duty::Try, {network_policy}, "list"}),
      optional({Duty::Try, {local_queue, cluster_queue}, "get"}),
      {Duty::Try, {job}, "list create patch delete"},
      {Duty::Evict, {pod}, "create", "eviction"},
      {Duty::DeletePods, {pod}, "delete"},
      {Duty::Operate, {pod}, "create"},
      optional({Duty::Operate, expiring, "delete"}),
      optional({Duty::WriteStatus, operated, "patch", "status"}),
      {Duty::SeeNodes, {node}, "get list"},
      {Duty::Cordon, {node}, "patch"},
  };
}

}  // namespace

std::string_view name_of(Purpose purpose) {
  constexpr std::array names{"diff", "read", "forward", "expose", "rollout", "drain"};
  return names.at(static_cast<std::size_t>(purpose));
}

std::vector<Duty> duties_of(Purpose purpose) {
  using enum Duty;
  if (purpose == Purpose::Diff) return {Find, Compare};
  if (purpose == Purpose::Forward) return {Find, Watch, Tunnel};
  std::vector duties{Find, Watch, Compare, Inspect};
  if (purpose != Purpose::Read) duties.insert(duties.end(), {Route, Mend, KeepSecrets});
  if (purpose >= Purpose::Rollout) duties.insert(duties.end(), {Roll, Try, Evict, DeletePods, Operate, WriteStatus});
  if (purpose == Purpose::Drain) duties.insert(duties.end(), {SeeNodes, Cordon});
  return duties;
}

std::vector<Right> rights_for(const std::vector<Duty>& duties, const model::Kinds& kinds) {
  std::vector<Right> rights;
  for (const Grant& grant : table_for(kinds)) {
    if (std::ranges::count(duties, grant.duty) == 0) continue;
    for (const api::Type& type : grant.types) {
      for (const std::string& verb : text::split(grant.verbs, ' ')) {
        const Right right{type, grant.subresource, verb, grant.is_optional};
        const auto known = std::ranges::find(rights, right);
        if (known == rights.end()) {
          rights.push_back(right);
        } else if (!grant.is_optional) {
          known->is_optional = false;
        }
      }
    }
  }
  return rights;
}

std::vector<std::string> lacking(kube::Client& client, const std::vector<kube::Access>& rights) {
  std::vector<std::string> missing(rights.size());
  std::vector<std::function<void()>> reviews;
  for (std::size_t index = 0; index < rights.size(); ++index) {
    reviews.emplace_back([&, index] {
      if (!client.may(rights[index])) missing[index] = rights[index].str();
    });
  }
  client.runtime().run_together(reviews);
  std::erase(missing, "");
  return missing;
}

Json rules_for(const std::vector<Right>& rights) {
  using Verbs = std::set<std::string>;
  std::map<std::pair<std::string_view, std::string>, Verbs> by_resource;
  for (const Right& right : rights) {
    const std::string resource =
        std::string(right.type.plural) + (right.subresource.empty() ? "" : "/" + right.subresource);
    by_resource[{right.type.group, resource}].insert(right.verb);
  }
  std::map<std::pair<std::string_view, Verbs>, std::vector<std::string>> merged;
  for (const auto& [resource, verbs] : by_resource) merged[{resource.first, verbs}].push_back(resource.second);
  Json rules = Json::array();
  for (const auto& [key, resources] : merged)
    rules.push_back({{"apiGroups", Json::array({key.first})}, {"resources", resources}, {"verbs", key.second}});
  return rules;
}

Json chart_rules(const model::Kinds& kinds) {
  using enum Duty;
  // People bind these across the cluster, so the exposer makes no pod or ConfigMap, and like the reader it
  // reaches into no pod or Secret.
  const std::map<std::string, std::vector<Duty>> roles{
      {"reader", {Find, Watch, Compare}},         {"inspector", duties_of(Purpose::Read)},
      {"forwarder", duties_of(Purpose::Forward)}, {"exposer", {Find, Watch, Compare, Route}},
      {"operator", duties_of(Purpose::Rollout)},  {"node-reader", {SeeNodes}}};
  Json chart;
  for (const auto& [role, duties] : roles) {
    std::vector<Right> rights = rights_for(duties, kinds);
    // Whoever may patch every Deployment owns the cluster, and `expose -A` writes to none.
    for (const model::Kind* kind : kinds) {
      if (role == "exposer" && kind->info().needs_mark) std::erase(rights, Right{kind->info().type, "", "patch"});
    }
    chart[role] = rules_for(rights);
  }
  return chart;
}

}  // namespace sparkops::rbac
