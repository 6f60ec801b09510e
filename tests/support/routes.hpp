#pragma once

#include "support/checks.hpp"
#include "support/objects.hpp"

namespace sparkops::testing {

/// A running example with wishes, given as the YAML of our annotation's "endpoints".
engine::Subject wishing_spark(const std::string& wishes);
engine::Subject wishing_ray(const std::string& wishes);
/// The resource in tests/routes/NAME.yaml, running, with the file's IngressClasses around it.
engine::Subject route_case(const std::string& name, const std::string& wishes);

/// A cluster, as far as routes look things up in it.
struct Infrastructure {
  std::vector<model::Manifest> objects;
  std::vector<api::Type> missing;  // Every other type is served.
  std::vector<api::Type> forbidden;

  /// Adds infra/public, with the listeners http and https, and its class.
  static Infrastructure with_gateway(const std::string& controller);
  Infrastructure& add(const api::Type& type, std::string_view object);
  /// Answers the subject's lookups, as the engine would.
  [[nodiscard]] engine::Subject seen_by(engine::Subject subject) const;
};

/// Makes live the routes that the subject wishes for, policies that are looked up apart.
void store_routes(engine::Subject& subject);
/// The remarks, and then the objects.
std::string routes_of(const engine::Subject& subject);
/// Null where none is wished for.
Json wished(const engine::Subject& subject, const api::Type& type);
/// "create ingress/demo", and then any reason to hold it back.
std::vector<std::string> route_steps(const engine::Subject& subject);
std::string url_of(const engine::Subject& subject);

}  // namespace sparkops::testing
