#pragma once

#include "support/checks.hpp"
#include "support/objects.hpp"

namespace sparkops::testing {

/// A running example with route configs, given as the YAML of our annotation's "endpoints".
judge::Subject exposed_spark(const std::string& route_configs);
judge::Subject exposed_ray(const std::string& route_configs);
/// The resource in tests/routes/NAME.yaml, running, with the file's IngressClasses around it.
judge::Subject route_case(const std::string& name, const std::string& route_configs);

/// A cluster, as far as routes look things up in it.
struct Infrastructure {
  std::vector<model::Manifest> objects;
  std::vector<api::Type> missing;  // Every other type is served.
  std::vector<api::Type> forbidden;

  /// Adds infra/public, with the listeners http and https, and its class.
  static Infrastructure with_gateway(const std::string& controller);
  Infrastructure& add(const api::Type& type, std::string_view object);
  /// Answers the subject's lookups, as a real run would.
  [[nodiscard]] judge::Subject seen_by(judge::Subject subject) const;
};

/// Makes live the routes that the subject route configs for, policies that are looked up apart.
void store_routes(judge::Subject& subject);
/// The remarks, and then the objects.
std::string routes_of(const judge::Subject& subject);
/// Null where none is asked for.
Json wanted(const judge::Subject& subject, const api::Type& type);
/// "create ingress/demo", and then any reason to hold it back.
std::vector<std::string> route_steps(const judge::Subject& subject);
std::string url_of(const judge::Subject& subject);

}  // namespace sparkops::testing
