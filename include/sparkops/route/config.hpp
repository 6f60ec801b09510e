#pragma once

#include <map>
#include <optional>

#include "sparkops/model/endpoint.hpp"
#include "sparkops/model/plan.hpp"

/// Where the route config lives: flags over our annotation, over the spec, over the cluster's defaults.
namespace sparkops::route {

using RouteConfigs = std::map<model::EndpointName, model::RouteConfig>;

/// Throws Fault::Input for an annotation that is damaged, or from a later release.
RouteConfigs recorded_configs(const api::Metadata& exposer);
/// The annotation's text, or null where there is nothing to record.
Json encode_configs(const RouteConfigs& route_configs);

/// `lower`, with every field that `upper` gives.
model::RouteConfig layered(model::RouteConfig lower, const model::RouteConfig& upper);

struct ResolvedConfig {
  model::RouteConfig route_config;  // Not enabled where nothing asks for the route, or the resource opts out.
  model::RouteConfig clusters;      // What the cluster's defaults alone say. Nothing weakens their login or TLS.
  bool recorded = false;            // In our annotation.
  bool declared = false;            // In the spec.
  bool uses_defaults = false;
  std::vector<model::Note> notes;

  [[nodiscard]] bool is_spoken_of() const { return recorded || declared || route_config.enabled; }
  [[nodiscard]] bool demands_login() const { return clusters.token_login || clusters.external_login; }
};

ResolvedConfig resolve_config(const model::Snapshot& snapshot, const model::Endpoint& endpoint,
                              const RouteConfigs& recorded);

/// Whether a resource's annotation is one that its author writes for us, such as "kubectl-sparkops/dashboard.auth".
bool is_authors_annotation(const std::string& key);

/// The keys of the defaults that describe routes, such as "connect.urlFormat".
std::vector<std::string> default_keys();
/// Throws Fault::Input, naming the key, for a value that it does not take.
void check_default(const std::string& key, const std::string& value);
/// What such keys say of an endpoint, for one resource. Throws as `check_default` does.
model::RouteConfig default_config(const StringMap& values, model::EndpointName endpoint, const api::Metadata& resource);
/// With {{$appName}} and {{$appNamespace}} replaced.
std::string filled_in(std::string format, const api::Metadata& resource);

/// Throws Fault::Input for a host, path, certificate or class that cannot work.
void validate(const model::RouteConfig& route_config, model::EndpointName endpoint);

struct GatewayName {
  api::Ref ref;
  std::string listener;
};

/// From "NAMESPACE/NAME[/LISTENER]". Throws Fault::Input.
GatewayName parse_gateway(const std::string& text);
/// "*.example.com" covers "a.example.com".
bool covers_host(std::string_view pattern, std::string_view host);

}  // namespace sparkops::route
