#pragma once

#include "support/checks.hpp"
#include "support/objects.hpp"

namespace sparkops::testing {

/// A running example with route configs, given as the YAML of our annotation's "endpoints".
judge::Resource exposed_spark(const std::string& route_configs);
judge::Resource exposed_ray(const std::string& route_configs);
/// The resource in tests/routes/NAME.yaml, running, with the file's IngressClasses around it.
judge::Resource route_case(const std::string& name, const std::string& route_configs);

/// A cluster, as far as routes look things up in it.
struct Infrastructure {
  std::vector<model::Manifest> objects;
  std::vector<api::Type> missing;  // Every other type is served.
  std::vector<api::Type> forbidden;

  /// Adds infra/public, with the listeners http and https, and its class.
  static Infrastructure with_gateway(const std::string& controller);
  Infrastructure& add(const api::Type& type, std::string_view object);
  /// Answers the resource's lookups, as a real run would.
  [[nodiscard]] judge::Resource seen_by(judge::Resource resource) const;
};

/// Makes live the routes that the resource route configs for, policies that are looked up apart.
void store_routes(judge::Resource& resource);
/// The remarks, and then the objects.
std::string routes_of(const judge::Resource& resource);
/// Null where none is asked for.
Json wanted(const judge::Resource& resource, const api::Type& type);
/// "create ingress/demo", and then any reason to hold it back.
std::vector<std::string> route_steps(const judge::Resource& resource);
std::string url_of(const judge::Resource& resource);

}  // namespace sparkops::testing
