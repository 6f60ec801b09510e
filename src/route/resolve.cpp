// From the layers of a route config to the one that holds.
#include <algorithm>

#include "sparkops/api/names.hpp"
#include "sparkops/base/error.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/route/config.hpp"

namespace sparkops::route {
namespace {

using model::Consent;
using model::RouteConfig;

/// Lifts what a whole IngressSpec says into the fields that the other layers use.
RouteConfig with_spec_lifted(RouteConfig route_config) {
  if (route_config.class_name.empty())
    route_config.class_name = json::text(route_config.ingress_spec, "ingressClassName");
  if (const auto legacy = route_config.annotations.extract("kubernetes.io/ingress.class");
      legacy && route_config.class_name.empty())
    route_config.class_name = legacy.mapped();
  if (!json::list(route_config.ingress_spec, "tls").empty())
    route_config.tls = model::decode_tls(json::at(route_config.ingress_spec, "tls"));
  if (json::list(route_config.ingress_spec, "rules").empty() &&
      json::is_blank(json::at(route_config.ingress_spec, "defaultBackend"))) {
    route_config.ingress_spec = nullptr;
    return route_config;
  }
  route_config.hosts.clear();
  for (const Json& rule : json::list(route_config.ingress_spec, "rules")) {
    const std::string host = json::text(rule, "host");
    if (!host.empty() && std::ranges::find(route_config.hosts, host) == route_config.hosts.end())
      route_config.hosts.push_back(host);
  }
  return route_config;
}

/// Only the cluster's defaults can give consent. A namespace's ConfigMap cannot, since it applies to other people's
/// resources.
RouteConfig of_defaults(const model::Snapshot& snapshot, model::EndpointName endpoint) {
  model::Defaults defaults{.cluster = {snapshot.related->defaults.cluster.values},
                           .local = {snapshot.related->defaults.local.values}};
  std::erase_if(defaults.local.values, [](const auto& entry) {
    return entry.first.ends_with(".auth") && text::is_one_of(text::trim(entry.second), {"", "none"});
  });
  return default_config(defaults.values(), endpoint, snapshot.exposer().meta);
}

/// A value that cannot be read may have been meant as a login, so it takes consent away.
void lay_authors_annotations_over(const api::Metadata& exposer, model::EndpointName endpoint,
                                  ResolvedConfig& resolved) {
  for (const auto& [key, value] : exposer.annotations) {
    if (!is_authors_annotation(key) || !key.starts_with(fmt::format("{}{}.", api::keys::prefix, name_of(endpoint))))
      continue;
    try {
      resolved.route_config =
          layered(resolved.route_config, default_config({{text::cut(key, '/').second, value}}, endpoint, exposer));
    } catch (const Error&) {
      resolved.route_config.consent = Consent::Unsaid;
      resolved.notes.push_back(model::warning(fmt::format(
          "the annotation {} must be {}", key, key.ends_with(".auth") ? "token, external or none" : "true or false")));
    }
  }
}

/// The other layers may add to what the cluster's defaults demand, but replace none of it.
void hold_to_the_clusters(ResolvedConfig& resolved) {
  const RouteConfig& clusters = resolved.clusters;
  RouteConfig& own = resolved.route_config;
  own.token_login = own.token_login || clusters.token_login;
  own.external_login = own.external_login || clusters.external_login;
  if (resolved.demands_login()) own.consent = Consent::Unsaid;
  if (!clusters.tls.empty() || !clusters.gateway.empty()) own.tls_in_front = clusters.tls_in_front;
  if (own.tls.empty() && own.issuer.empty() && own.cluster_issuer.empty() && own.gateway.empty())
    own.tls = layered({.tls = clusters.tls}, {.hosts = own.hosts}).tls;
  for (const auto& [key, value] : clusters.annotations) {
    const std::string asked = std::exchange(own.annotations.try_emplace(key, value).first->second, value);
    if (asked == value) continue;
    if (key.ends_with("/router.middlewares") && !asked.empty()) {
      own.annotations[key] = asked.starts_with(value + ",") ? asked : fmt::format("{},{}", value, asked);
    } else if (own.enabled) {
      resolved.notes.push_back(
          model::warning(fmt::format("the cluster's defaults set the annotation {}, so no other value is used", key)));
    }
  }
}

}  // namespace

bool is_authors_annotation(const std::string& key) {
  const auto [endpoint, field] = text::cut(text::cut(key, '/').second, '.');
  return key.starts_with(api::keys::prefix) && model::parse_endpoint(endpoint) &&
         text::is_one_of(field, {"auth", "tlsInFront"});
}

ResolvedConfig resolve_config(const model::Snapshot& snapshot, const model::Endpoint& endpoint,
                              const RouteConfigs& recorded) {
  const api::Metadata& exposer = snapshot.exposer().meta;
  const auto own = recorded.find(endpoint.name);
  const std::optional<RouteConfig> declared =
      endpoint.route.declared ? std::optional(with_spec_lifted(*endpoint.route.declared)) : std::nullopt;
  RouteConfig defaults = of_defaults(snapshot, endpoint.name);
  ResolvedConfig resolved{
      .clusters = with_spec_lifted(default_config(snapshot.related->defaults.cluster.values, endpoint.name, exposer)),
      .recorded = own != recorded.end(),
      .declared = declared.has_value(),
      .uses_defaults = defaults != RouteConfig{.enabled = false}};
  bool is_enabled = declared ? declared->enabled : defaults.enabled;
  if (resolved.recorded) is_enabled = own->second.enabled;

  if ((resolved.recorded && !own->second.hosts.empty()) || (declared && !declared->hosts.empty()))
    defaults.path.clear();  // It goes with the host of urlFormat.
  RouteConfig& route_config = resolved.route_config;
  route_config = layered(with_spec_lifted(std::move(defaults)), with_spec_lifted(endpoint.route.ambient));
  if (declared) route_config = layered(std::move(route_config), *declared);
  lay_authors_annotations_over(exposer, endpoint.name, resolved);
  if (resolved.recorded) route_config = layered(std::move(route_config), with_spec_lifted(own->second));
  route_config.enabled = is_enabled;
  if (route_config.hosts.empty() && route_config.ingress_spec.is_null()) {
    for (const model::TlsEntry& entry : route_config.tls)
      route_config.hosts.insert(route_config.hosts.end(), entry.hosts.begin(), entry.hosts.end());
  }
  hold_to_the_clusters(resolved);
  return resolved;
}

}  // namespace sparkops::route
