#include <algorithm>

#include "route/claims.hpp"
#include "route/draft.hpp"
#include "route/gateway_route.hpp"
#include "route/lookups.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::route {
namespace {

/// The profile that the live route records. Whoever made it may have had the right to read the GatewayClass.
const GatewayProfile* profile_of_live_route(const Request& request, const api::Ref& gateway) {
  for (const api::Object* live : request.existing) {
    if (is_route(live->type) && std::ranges::count(claims_of(live->type, live->body), gateway, &Claim::gateway) > 0)
      return recorded_gateway_profile(*live);
  }
  return nullptr;
}

/// A class need not list its features. Where it does, what it leaves out is not served.
Features features_listed_by(const api::Object* gateway_class) {
  const Json listed = gateway_class == nullptr ? Json() : json::at(gateway_class->body, "status.supportedFeatures");
  const auto has = [&](const char* name) { return json::is_blank(listed) || !json::named(listed, name).is_null(); };
  if (!has("HTTPRoute")) return {};  // It lists them in an older form, or only some.
  return {.grpc_route = has("GRPCRoute"),
          .timeouts = has("HTTPRouteRequestTimeout"),
          .rewrites = has("HTTPRoutePathRewrite"),
          .redirects = has("HTTPRoutePathRedirect")};
}

GatewayProfile choose_profile(const Request& request, const api::Ref& gateway, Draft& draft) {
  const GatewayController controller = controller_of(request.snapshot, gateway);
  const GatewayProfile* named = gateway_profile_named(request.route_config.controller);
  // What a controller says of itself comes first, and the name of its class last.
  for (const GatewayProfile* profile :
       {controller.name.empty() ? nullptr : controller.profile, named,
        controller.name.empty() ? profile_of_live_route(request, gateway) : nullptr, controller.profile}) {
    if (profile != nullptr) return *profile;
  }
  const std::string plain =
      "so the route is a standard one, whose long calls it may cut; name a profile with --controller, beside --gateway";
  if (!controller.name.empty()) {
    draft.notes.push_back(model::warning("there is no profile for the controller " + controller.name + ", " + plain));
    return {.name = controller.name, .features = features_listed_by(controller.gateway_class)};
  }
  draft.awaits_status = true;
  const std::string cause = fmt::format("cannot tell which controller has the Gateway {}/{}", gateway.ns, gateway.name);
  const api::Type& aws = target_group_type(request.snapshot);
  const model::RelatedObjects* seen = lookup_of(request.snapshot, {aws, request.ns(), ""});
  if (seen != nullptr && seen->visibility(aws) != model::Visibility::NoSuchType) {
    draft.flaw = {cause + ", and this cluster has AWS's, under which a standard route stops the whole Gateway",
                  "Name it with --controller, beside --gateway: " + text::join(gateway_controller_names()) + "."};
  } else {
    draft.notes.push_back(model::info(cause + " until it answers, " + plain));
  }
  return {.name = "standard"};
}

/// Of the listeners that would take the host, one with TLS is preferred.
void describe_listener(const api::Object& gateway, const std::string& name, Address& address) {
  for (const Json& listener : json::list(gateway.body, "spec.listeners")) {
    const std::string pattern = json::text(listener, "hostname");
    const std::string protocol = json::text(listener, "protocol");
    const bool takes_host = pattern.empty() || pattern == address.host ||
                            (pattern.starts_with("*.") && address.host.ends_with(pattern.substr(1)));
    if (!takes_host || !protocol.starts_with("HTTP") || (!name.empty() && json::text(listener, "name") != name))
      continue;
    address.port = static_cast<int>(json::integer(listener, "port").value_or(80));
    address.tls = protocol == "HTTPS";
    if (!address.tls) continue;
    for (const Json& secret : json::list(listener, "tls.certificateRefs")) {
      address.certificate = {api::types::secret,
                             secret.contains("namespace") ? json::text(secret, "namespace") : gateway.meta.ns,
                             json::text(secret, "name")};
    }
    return;
  }
}

/// Guesses the listener's port and TLS, for a user who may not read the Gateway.
void guess_listener(const std::string& name, bool needs_tls, Address& address) {
  address.tls = text::contains(name, "https") || name == "websecure" || (needs_tls && name != "http");
  address.port = address.tls ? 443 : 80;
  address.tls_is_a_guess = true;
}

}  // namespace

Draft draft_gateway_route(const Request& request) {
  const model::RouteConfig& route_config = request.route_config;
  const GatewayName name = parse_gateway(route_config.gateway);
  const api::Object* gateway = look_up(request.snapshot, name.ref);
  Draft draft;
  const GatewayProfile profile = choose_profile(request, name.ref, draft);
  draft.objects = {gateway_route(request, profile.features)};
  const api::Ref route = api::ref_of(draft.route().type, draft.route().body);

  Need need = need_of(request, traits_of(request.endpoint.name).grpc ? "" : request.prefix());
  const bool needs_tls = need.traits.grpc && profile.grpc_needs_tls;
  for (const std::string& host : route_config.hosts.empty() ? std::vector<std::string>(1) : route_config.hosts) {
    Address& address = draft.addresses.emplace_back(
        Address{.host = host, .path = request.prefix(), .route = route, .gateway = route_config.gateway});
    if (gateway != nullptr) describe_listener(*gateway, name.listener, address);
    if (gateway == nullptr) guess_listener(name.listener, needs_tls, address);
    if (profile.is_cloud) address.certificate = {};  // It may come from the cloud instead.
  }
  need.tls = std::ranges::all_of(draft.addresses, &Address::tls);
  if (gateway != nullptr) need.class_name = json::text(gateway->body, "spec.gatewayClassName");

  ControllerConfig config{.balancer = {.is_cloud = profile.is_cloud},
                          .strips_prefix = profile.features.rewrites,
                          .sets_context_header = profile.features.header_filter,
                          .redirects = profile.features.redirects};
  if (profile.configure != nullptr) profile.configure(need, config);
  if (needs_tls && !need.tls)
    config.cannot = "carries gRPC only over TLS; name an HTTPS listener, as --gateway NAMESPACE/NAME/LISTENER";
  draft.profile = gateway_record + "/" + profile.name;
  apply_config(need, std::move(config), profile.name, draft);
  if (!is_plain_path(route_config.path))
    draft.flaw = {"a Gateway route takes no pattern as its path", "Give a plain path."};
  return draft;
}

}  // namespace sparkops::route
