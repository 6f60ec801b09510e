#pragma once

#include <map>
#include <optional>

#include "sparkops/model/endpoint.hpp"
#include "sparkops/model/plan.hpp"

/// Where the wish to expose lives: flags over our annotation, over the spec, over the cluster's defaults.
namespace sparkops::route {

using Wishes = std::map<model::EndpointName, model::Wish>;

/// Throws Fault::Input for an annotation that is damaged, or from a later release.
Wishes recorded_wishes(const api::Metadata& exposer);
/// The annotation's text, or null where there is nothing to record.
Json encode_wishes(const Wishes& wishes);

/// `lower`, with every field that `upper` gives.
model::Wish layered(model::Wish lower, const model::Wish& upper);

struct ResolvedWish {
  model::Wish wish;
  bool recorded = false;  // In our annotation.
  bool declared = false;  // In the spec.
  bool uses_defaults = false;
};

/// Empty when nothing speaks of the endpoint. An opt-out is a wish that is not enabled.
std::optional<ResolvedWish> resolve_wish(const model::Snapshot& snapshot, const model::Endpoint& endpoint,
                                         const Wishes& recorded);

/// The keys of the defaults that describe routes, such as "connect.urlFormat".
std::vector<std::string> default_keys();
/// Throws Fault::Input, naming the key, for a value that it does not take.
void check_default(const std::string& key, const std::string& value);
/// What the defaults say of an endpoint, for one resource. Throws as `check_default` does.
model::Wish default_wish(const model::Defaults& defaults, model::EndpointName endpoint, const api::Metadata& resource);

/// Throws Fault::Input for a host, path, certificate or class that cannot work.
void validate(const model::Wish& wish, model::EndpointName endpoint);

struct GatewayName {
  api::Ref ref;
  std::string listener;
};

/// From "NAMESPACE/NAME[/LISTENER]". Throws Fault::Input.
GatewayName parse_gateway(const std::string& text);
/// "*.example.com" covers "a.example.com".
bool covers_host(std::string_view pattern, std::string_view host);

}  // namespace sparkops::route
