#include "sparkops/route/config.hpp"

#include <algorithm>

#include "sparkops/api/names.hpp"
#include "sparkops/base/error.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::route {
namespace {

using model::Consent;
using model::RouteConfig;

constexpr int config_format = 1;

constexpr std::array<std::pair<const char*, std::string RouteConfig::*>, 7> text_fields{
    {{"path", &RouteConfig::path},
     {"pathType", &RouteConfig::path_type},
     {"className", &RouteConfig::class_name},
     {"controller", &RouteConfig::controller},
     {"gateway", &RouteConfig::gateway},
     {"issuer", &RouteConfig::issuer},
     {"clusterIssuer", &RouteConfig::cluster_issuer}}};

RouteConfig decode_config(const Json& stored) {
  RouteConfig route_config{.enabled = json::boolean(stored, "enabled").value_or(true),
                           .hosts = json::strings(stored, "hosts"),
                           .annotations = json::string_map(stored, "annotations"),
                           .tls = model::decode_tls(json::at(stored, "tls")),
                           .tls_in_front = json::boolean(stored, "tlsInFront"),
                           .token_login = json::text(stored, "auth") == "token",
                           .external_login = json::text(stored, "auth") == "external"};
  if (const auto allowed = json::boolean(stored, "allowUnauthenticated"))
    route_config.consent = *allowed ? Consent::Given : Consent::Withdrawn;
  for (const auto& [key, field] : text_fields) route_config.*field = json::text(stored, key);
  if (const auto port = json::integer(stored, "port"))
    route_config.port = static_cast<int>(std::clamp<std::int64_t>(*port, 0, 65'536));
  return route_config;
}

Json encode_config(const RouteConfig& route_config) {
  Json stored = {
      {"enabled", route_config.enabled}, {"hosts", route_config.hosts}, {"annotations", route_config.annotations}};
  if (!route_config.tls.empty()) stored["tls"] = model::encode_tls(route_config.tls);
  for (const auto& [key, field] : text_fields) {
    if (!(route_config.*field).empty()) stored[key] = route_config.*field;
  }
  if (route_config.port) stored["port"] = *route_config.port;
  if (route_config.tls_in_front) stored["tlsInFront"] = *route_config.tls_in_front;
  if (route_config.token_login) stored["auth"] = "token";
  if (route_config.external_login) stored["auth"] = "external";
  if (route_config.consent != Consent::Unsaid) stored["allowUnauthenticated"] = route_config.consent == Consent::Given;
  return json::without_blanks(std::move(stored));
}

/// Each certificate covers the hosts that it names, or all of them if it names none.
void keep_certificates_for(const std::vector<std::string>& hosts, std::vector<model::TlsEntry>& tls) {
  std::erase_if(tls, [&](const model::TlsEntry& entry) {
    return !entry.hosts.empty() && std::ranges::none_of(hosts, [&](const std::string& host) {
      return std::ranges::any_of(entry.hosts, [&](const std::string& pattern) { return covers_host(pattern, host); });
    });
  });
}

}  // namespace

bool covers_host(std::string_view pattern, std::string_view host) {
  const std::size_t dot = host.find('.');
  return pattern == host ||
         (pattern.starts_with("*.") && dot != std::string_view::npos && host.substr(dot) == pattern.substr(1));
}

RouteConfigs recorded_configs(const api::Metadata& exposer) {
  RouteConfigs route_configs;
  const std::string& text = exposer.annotation(api::keys::expose);
  if (text.empty()) return route_configs;
  const Json stored = json::parse_or_null(text);
  const auto version = json::integer(stored, "version");
  if (version != config_format) {
    throw Error(Fault::Input, "",
                fmt::format("metadata.annotations[{}]: {}", api::keys::expose,
                            version ? "is from a later release" : "is damaged"),
                version ? "Upgrade the plugin." : "Remove the annotation, and run expose again.");
  }
  for (const auto& [name, route_config] : json::fields(stored, "endpoints")) {
    if (const auto endpoint = model::parse_endpoint(name)) route_configs[*endpoint] = decode_config(route_config);
  }
  return route_configs;
}

Json encode_configs(const RouteConfigs& route_configs) {
  if (route_configs.empty()) return nullptr;
  Json stored = {{"version", config_format}};
  for (const auto& [endpoint, route_config] : route_configs)
    stored["endpoints"][std::string(name_of(endpoint))] = encode_config(route_config);
  return json::dump(stored);
}

RouteConfig layered(RouteConfig lower, const RouteConfig& upper) {
  lower.enabled = upper.enabled;
  if (!upper.hosts.empty() || !upper.path.empty() || !upper.ingress_spec.is_null())
    lower.ingress_spec = upper.ingress_spec;
  if (!upper.hosts.empty()) {
    lower.hosts = upper.hosts;
    keep_certificates_for(lower.hosts, lower.tls);
  }
  const bool changes_balancer =
      upper.gateway.empty() ? !upper.class_name.empty() && !text::is_one_of(lower.class_name, {"", upper.class_name})
                            : upper.gateway != lower.gateway;
  if (upper.tls_in_front || changes_balancer) lower.tls_in_front = upper.tls_in_front;
  // A route is an Ingress or a Gateway's, and a certificate has one source.
  if (!upper.class_name.empty() || !upper.controller.empty()) lower.gateway.clear();
  if (!upper.class_name.empty()) lower.controller.clear();
  if (!upper.gateway.empty()) lower.class_name = lower.controller = "";
  if (!upper.gateway.empty() || !upper.issuer.empty() || !upper.cluster_issuer.empty() || !upper.tls.empty()) {
    lower.issuer = lower.cluster_issuer = "";
    lower.tls = upper.tls;
  }
  for (const auto& [key, field] : text_fields) {
    if (!(upper.*field).empty()) lower.*field = upper.*field;
  }
  for (const auto& [key, value] : upper.annotations) lower.annotations[key] = value;
  for (const auto& [key, value] : upper.labels) lower.labels[key] = value;
  if (upper.port) lower.port = upper.port;
  if (!upper.ingress_name.empty()) lower.ingress_name = upper.ingress_name;
  const bool has_login = upper.token_login || upper.external_login;
  if (has_login || upper.consent == Consent::Given) {
    lower.token_login = upper.token_login;
    lower.external_login = upper.external_login;
  }
  if (has_login || upper.consent != Consent::Unsaid) lower.consent = upper.consent;
  return lower;
}

}  // namespace sparkops::route
