#include <algorithm>

#include "route/profile.hpp"
#include "sparkops/api/names.hpp"
#include "sparkops/base/error.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/route/config.hpp"
#include "sparkops/route/route.hpp"

namespace sparkops::route {
namespace {

[[noreturn]] void refuse_route(const std::string& cause, const std::string& hint = {}) {
  throw Error(Fault::Input, "", cause, hint);
}

void check_host(const std::string& host) {
  const std::string name = host.starts_with("*.") ? host.substr(2) : host;
  const bool is_address = name.find_first_not_of("0123456789.") == std::string::npos;
  if (name.size() > 253 || is_address || !std::ranges::all_of(text::split(name, '.'), api::is_dns_label)) {
    refuse_route(
        fmt::format("the host \"{}\" is not a DNS name", host),
        "Give a lower-case name such as spark.example.com, with no scheme, port or path. An IP address will not do.");
  }
}

void check_path(const std::string& path, const std::string& path_type, model::EndpointName endpoint) {
  if (path.empty() || path == "/") return;
  if (traits_of(endpoint).grpc && !text::starts_with_any(path, {"/spark.connect.", "/ray.rpc."})) {
    refuse_route(
        fmt::format(
            "{} cannot be served under the path {}: it speaks gRPC, whose clients use the path to name the method",
            name_of(endpoint), path),
        "Give it a host of its own.");
  }
  const bool needs_escape = std::ranges::any_of(
      path, [](unsigned char character) { return character <= ' ' || character > '~' || character == '"'; });
  const bool climbs = text::contains_any(path + "/", {"/../", "/./"}) || text::contains(path, "//");
  if (!path.starts_with('/') || needs_escape || climbs ||
      (!is_plain_path(path) && path_type != "ImplementationSpecific")) {
    refuse_route(fmt::format("the path \"{}\" must start with a slash, and have only letters, digits and -._~/", path),
                 "A pattern needs the path type ImplementationSpecific.");
  }
}

void check_tls(const model::RouteConfig& route_config) {
  for (const model::TlsEntry& entry : route_config.tls) {
    if (!entry.secret.empty() && !api::is_dns_name(entry.secret))
      refuse_route(fmt::format("\"{}\" is not the name of a Secret", entry.secret));
    for (const std::string& pattern : entry.hosts) check_host(pattern);
    const bool used = std::ranges::any_of(entry.hosts, [&](const std::string& pattern) {
      return std::ranges::any_of(route_config.hosts,
                                 [&](const std::string& host) { return covers_host(pattern, host); });
    });
    if (!used && !entry.hosts.empty() && !route_config.hosts.empty()) {
      refuse_route(fmt::format("the TLS entry for {} covers none of the hosts ({})", text::join(entry.hosts),
                               text::join(route_config.hosts)),
                   "Add the route's hosts to that entry, or remove the entry.");
    }
  }
  const bool issued = !route_config.issuer.empty() || !route_config.cluster_issuer.empty();
  if (!route_config.issuer.empty() && !route_config.cluster_issuer.empty())
    refuse_route("both an issuer and a cluster issuer are given", "Keep one of them.");
  if (!route_config.gateway.empty() && (issued || !route_config.tls.empty())) {
    refuse_route("a Gateway route has no certificate of its own",
                 "TLS belongs on the Gateway's listener; name it as --gateway NAMESPACE/NAME/LISTENER.");
  }
}

}  // namespace

bool is_plain_path(std::string_view path) {
  return text::url_encode(text::replace_all(std::string(path), "/", "")).find('%') == std::string::npos;
}

GatewayName parse_gateway(const std::string& text) {
  const std::vector<std::string> parts = text::split(text, '/');
  if (parts.size() < 2 || parts.size() > 3 || !std::ranges::all_of(parts, api::is_dns_name)) {
    refuse_route(fmt::format("the gateway \"{}\" must be NAMESPACE/NAME or NAMESPACE/NAME/LISTENER", text));
  }
  return {{api::types::gateway, parts[0], parts[1]}, parts.size() == 3 ? parts[2] : ""};
}

void validate(const model::RouteConfig& route_config, model::EndpointName endpoint) {
  for (const std::string& host : route_config.hosts) check_host(host);
  check_path(route_config.path, route_config.path_type, endpoint);
  for (const Json& rule : json::list(route_config.ingress_spec, "rules")) {
    for (const Json& path : json::list(rule, "http.paths"))
      check_path(json::text(path, "path"), "ImplementationSpecific", endpoint);
  }
  check_tls(route_config);
  if (!text::is_one_of(route_config.path_type, {"", "Exact", "Prefix", "ImplementationSpecific"}))
    refuse_route("the path type must be Exact, Prefix or ImplementationSpecific");
  if (traits_of(endpoint).grpc && route_config.path_type == "Exact")
    refuse_route("an Exact path matches no gRPC method", "Use Prefix.");
  if (route_config.port && (*route_config.port < 1 || *route_config.port > 65'535))
    refuse_route("the port must be between 1 and 65535");
  for (const std::string& name :
       {route_config.class_name, route_config.ingress_name, route_config.issuer, route_config.cluster_issuer}) {
    if (!name.empty() && !api::is_dns_name(name))
      refuse_route(fmt::format("\"{}\" is not the name of a Kubernetes object", name));
  }
  for (const auto& [key, value] : route_config.annotations) {
    if (!api::is_qualified_name(key)) refuse_route(fmt::format("\"{}\" is not the key of an annotation", key));
  }
  if (!route_config.gateway.empty()) parse_gateway(route_config.gateway);
  // The defaults may name an ingress controller beside a Gateway, which then ignores it.
  const bool has_profile = ingress_profile_named(route_config.controller) != nullptr ||
                           (!route_config.gateway.empty() && gateway_profile_named(route_config.controller) != nullptr);
  if (!route_config.controller.empty() && !has_profile) {
    refuse_route(
        fmt::format("there is no profile for the {} \"{}\"",
                    route_config.gateway.empty() ? "ingress controller" : "Gateway controller",
                    route_config.controller),
        "Choose one of " +
            text::join(route_config.gateway.empty() ? ingress_controller_names() : gateway_controller_names()) + ".");
  }
}

}  // namespace sparkops::route
