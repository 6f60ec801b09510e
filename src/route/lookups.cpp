#include "route/lookups.hpp"

#include <algorithm>

#include "route/claims.hpp"
#include "sparkops/api/names.hpp"
#include "sparkops/base/error.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/route/config.hpp"

namespace sparkops::route {
namespace {

struct NamedGateways {
  std::set<api::Ref> gateways;
  std::set<const GatewayProfile*> profiles;  // The profiles that are named along with those Gateways.
};

/// The Gateways that our annotation and the defaults name.
NamedGateways named_gateways(const model::Snapshot& snapshot) {
  NamedGateways named;
  try {
    for (const auto& [endpoint, route_config] : recorded_configs(snapshot.exposer().meta)) {
      if (!route_config.gateway.empty()) named.gateways.insert(parse_gateway(route_config.gateway).ref);
      named.profiles.insert(gateway_profile_named(route_config.controller));
    }
    for (const auto* layer : {&snapshot.related->defaults.cluster, &snapshot.related->defaults.local}) {
      for (const auto& [key, value] : layer->values) {
        if (key.ends_with(".gateway") && !value.empty()) named.gateways.insert(parse_gateway(value).ref);
        if (key.ends_with(".controller")) named.profiles.insert(gateway_profile_named(value));
      }
    }
  } catch (const Error&) {
    return {};  // `plan` reports it, for this resource alone.
  }
  return named.gateways.empty() ? NamedGateways() : named;
}

api::Ref class_of(const api::Object& gateway) {
  return {api::types::gateway_class, "", json::text(gateway.body, "spec.gatewayClassName")};
}

std::string controller_in_status(const model::Snapshot& snapshot, const api::Ref& gateway) {
  for (const api::Type& type : {api::types::http_route, api::types::grpc_route}) {
    for (const auto& [name, route] : snapshot.related->all(type)) {
      for (const Json& parent : json::list(route.body, "status.parents")) {
        if (parent_named_by(json::at(parent, "parentRef"), route.meta.ns) == gateway)
          return json::text(parent, "controllerName");
      }
    }
  }
  return {};
}

}  // namespace

const model::RelatedObjects* lookup_of(const model::Snapshot& snapshot, const api::Ref& asked) {
  const auto found = snapshot.lookups.find(asked);
  return found == snapshot.lookups.end() ? nullptr : found->second.get();
}

const model::RelatedObjects& listing_of(const model::Snapshot& snapshot, const api::Type& type) {
  const model::RelatedObjects* listing =
      snapshot.lookups.empty() ? nullptr : lookup_of(snapshot, {type, snapshot.wanted.meta.ns, ""});
  return listing != nullptr ? *listing : *snapshot.related;
}

const api::Object* look_up(const model::Snapshot& snapshot, const api::Ref& ref) {
  const model::RelatedObjects* lookup = lookup_of(snapshot, ref);
  return lookup == nullptr ? nullptr : lookup->find(ref.type, ref.name);
}

const api::Type& target_group_type(const model::Snapshot& snapshot) {
  const api::Type& newest = api::types::target_group;
  return listing_of(snapshot, newest).visibility(newest) == model::Visibility::NoSuchType
             ? api::types::target_group_beta
             : newest;
}

GatewayController controller_of(const model::Snapshot& snapshot, const api::Ref& gateway) {
  const api::Object* found = look_up(snapshot, gateway);
  GatewayController controller{.gateway_class = found == nullptr ? nullptr : look_up(snapshot, class_of(*found))};
  controller.name = controller.gateway_class != nullptr
                        ? json::text(controller.gateway_class->body, "spec.controllerName")
                        : controller_in_status(snapshot, gateway);
  for (const GatewayProfile& profile : gateway_profiles()) {
    const bool has_usual_class =
        found != nullptr && std::ranges::any_of(profile.usual_classes, [&](const std::string& start) {
          return class_of(*found).name.starts_with(start);
        });
    if (controller.name.empty() ? has_usual_class : profile.controller == controller.name)
      controller.profile = &profile;
  }
  return controller;
}

const GatewayProfile* recorded_gateway_profile(const api::Object& ours) {
  const auto [kind, name] = text::cut(ours.meta.annotation(api::keys::controller), '/');
  return kind == gateway_record ? gateway_profile_named(name) : nullptr;
}

const std::vector<api::Type>& observed_types() {
  using namespace api::types;
  static const std::vector types{ingress,    ingress_class,     http_route,    grpc_route,
                                 middleware, servers_transport, backend_config};
  return types;
}

std::set<api::Ref> wanted_lookups(const model::Snapshot& snapshot) {
  const std::string& ns = snapshot.wanted.meta.ns;
  std::set<api::Ref> wanted;
  for (const auto& [name, ingress_class] : snapshot.related->all(api::types::ingress_class)) {
    if (const auto parameters = parameters_of(ingress_class)) wanted.insert(*parameters);
  }
  auto [gateways, profiles] = named_gateways(snapshot);
  for (const api::Type& type : {api::types::http_route, api::types::grpc_route}) {
    for (const auto& [name, route] : snapshot.related->all(type)) {
      if (!route.meta.owned_by(snapshot.exposer().meta.uid)) continue;
      profiles.insert(recorded_gateway_profile(route));
      for (const Claim& claim : claims_of(type, route.body)) gateways.insert(claim.gateway);
    }
  }
  for (const api::Ref& gateway : gateways) {
    wanted.insert(gateway);
    const api::Object* found = look_up(snapshot, gateway);
    if (found != nullptr) wanted.insert(class_of(*found));
    if (!snapshot.lookups.contains(found != nullptr ? class_of(*found) : gateway)) continue;
    const GatewayController controller = controller_of(snapshot, gateway);
    // An unidentified controller may be AWS's, if the cluster has that controller's types.
    const bool is_unknown = controller.profile == nullptr && controller.name.empty();
    profiles.insert(is_unknown ? gateway_profile_named("alb") : controller.profile);
    if (profiles.contains(gateway_profile_named("envoy-gateway")))
      wanted.insert({api::types::client_traffic_policy, gateway.ns, ""});
  }
  profiles.erase(nullptr);
  for (const GatewayProfile* profile : profiles) {
    for (const api::Type& type : profile->policies)
      wanted.insert({type == api::types::target_group ? target_group_type(snapshot) : type, ns, ""});
  }
  std::erase_if(wanted, [&](const api::Ref& ref) { return snapshot.lookups.contains(ref); });
  return wanted;
}

}  // namespace sparkops::route
