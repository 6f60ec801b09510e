#include <algorithm>

#include "route/profile.hpp"
#include "sparkops/api/names.hpp"
#include "sparkops/base/error.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/route/route.hpp"
#include "sparkops/route/wish.hpp"

namespace sparkops::route {
namespace {

[[noreturn]] void refuse_wish(const std::string& cause, const std::string& hint = {}) {
  throw Error(Fault::Input, "", cause, hint);
}

void check_host(const std::string& host) {
  const std::string name = host.starts_with("*.") ? host.substr(2) : host;
  const bool is_address = name.find_first_not_of("0123456789.") == std::string::npos;
  if (name.size() > 253 || is_address || !std::ranges::all_of(text::split(name, '.'), api::is_dns_label)) {
    refuse_wish(
        fmt::format("the host \"{}\" is not a DNS name", host),
        "Give a lower-case name such as spark.example.com, with no scheme, port or path. An IP address will not do.");
  }
}

void check_path(const std::string& path, const std::string& path_type, model::EndpointName endpoint) {
  if (path.empty() || path == "/") return;
  if (traits_of(endpoint).grpc && !text::starts_with_any(path, {"/spark.connect.", "/ray.rpc."})) {
    refuse_wish(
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
    refuse_wish(fmt::format("the path \"{}\" must start with a slash, and have only letters, digits and -._~/", path),
                "A pattern needs the path type ImplementationSpecific.");
  }
}

void check_tls(const model::Wish& wish) {
  for (const model::TlsEntry& entry : wish.tls) {
    if (!entry.secret.empty() && !api::is_dns_name(entry.secret))
      refuse_wish(fmt::format("\"{}\" is not the name of a Secret", entry.secret));
    for (const std::string& pattern : entry.hosts) check_host(pattern);
    const bool used = std::ranges::any_of(entry.hosts, [&](const std::string& pattern) {
      return std::ranges::any_of(wish.hosts, [&](const std::string& host) { return covers_host(pattern, host); });
    });
    if (!used && !entry.hosts.empty() && !wish.hosts.empty()) {
      refuse_wish(fmt::format("the TLS entry for {} covers none of the hosts ({})", text::join(entry.hosts),
                              text::join(wish.hosts)),
                  "Make the two lists agree.");
    }
  }
  const bool issued = !wish.issuer.empty() || !wish.cluster_issuer.empty();
  if (!wish.issuer.empty() && !wish.cluster_issuer.empty())
    refuse_wish("both an issuer and a cluster issuer are given", "Keep one of them.");
  if (!wish.gateway.empty() && (issued || !wish.tls.empty())) {
    refuse_wish("a Gateway route has no certificate of its own",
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
    refuse_wish(fmt::format("the gateway \"{}\" must be NAMESPACE/NAME or NAMESPACE/NAME/LISTENER", text));
  }
  return {{api::types::gateway, parts[0], parts[1]}, parts.size() == 3 ? parts[2] : ""};
}

void validate(const model::Wish& wish, model::EndpointName endpoint) {
  for (const std::string& host : wish.hosts) check_host(host);
  check_path(wish.path, wish.path_type, endpoint);
  for (const Json& rule : json::list(wish.ingress_spec, "rules")) {
    for (const Json& path : json::list(rule, "http.paths"))
      check_path(json::text(path, "path"), "ImplementationSpecific", endpoint);
  }
  check_tls(wish);
  if (!text::is_one_of(wish.path_type, {"", "Exact", "Prefix", "ImplementationSpecific"}))
    refuse_wish("the path type must be Exact, Prefix or ImplementationSpecific");
  if (traits_of(endpoint).grpc && wish.path_type == "Exact")
    refuse_wish("an Exact path matches no gRPC method", "Use Prefix.");
  if (wish.port && (*wish.port < 1 || *wish.port > 65'535)) refuse_wish("the port must be between 1 and 65535");
  for (const std::string& name : {wish.class_name, wish.ingress_name, wish.issuer, wish.cluster_issuer}) {
    if (!name.empty() && !api::is_dns_name(name))
      refuse_wish(fmt::format("\"{}\" is not the name of a Kubernetes object", name));
  }
  for (const auto& [key, value] : wish.annotations) {
    if (!api::is_qualified_name(key)) refuse_wish(fmt::format("\"{}\" is not the key of an annotation", key));
  }
  if (!wish.gateway.empty()) parse_gateway(wish.gateway);
  // The defaults may name an ingress controller beside a Gateway, which then ignores it.
  const bool has_profile = ingress_profile_named(wish.controller) != nullptr ||
                           (!wish.gateway.empty() && gateway_profile_named(wish.controller) != nullptr);
  if (!wish.controller.empty() && !has_profile) {
    refuse_wish(fmt::format("there is no profile for the {} \"{}\"",
                            wish.gateway.empty() ? "ingress controller" : "Gateway controller", wish.controller),
                "Choose one of " +
                    text::join(wish.gateway.empty() ? ingress_controller_names() : gateway_controller_names()) + ".");
  }
}

}  // namespace sparkops::route
