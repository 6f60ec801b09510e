#pragma once

#include "sparkops/route/route.hpp"

namespace sparkops::route {

/// One endpoint and the route config for it.
struct Request {
  const model::Snapshot& snapshot;
  const model::Endpoint& endpoint;
  const std::vector<model::Endpoint>& siblings;  // All of the resource's endpoints.
  model::RouteConfig route_config;
  std::vector<const api::Object*> existing;  // Our objects for this endpoint.
  /// The route relies on the server's login. Only a Service of ours can select just the pods that have it.
  bool relies_on_login = false;
  bool is_sealed = false;  // Until its external login is proven, all of the route leads to a dead port.

  /// The name of our objects. Plain names such as "lake-ui" are often taken.
  [[nodiscard]] std::string name() const;
  [[nodiscard]] const std::string& ns() const { return snapshot.wanted.meta.ns; }
  [[nodiscard]] bool leads_to_our_service() const {
    return !endpoint.backend.lasting_service || relies_on_login || is_sealed;
  }
  [[nodiscard]] std::string service() const {
    return leads_to_our_service() ? name() : endpoint.backend.lasting_service->name;
  }
  /// That Service's port, where `port` is the pod's.
  [[nodiscard]] int service_port() const {
    return leads_to_our_service() || port() != endpoint.port ? port() : endpoint.backend.lasting_service->port;
  }
  /// An annotation of the live Service, whoever set it. Empty when missing.
  [[nodiscard]] std::string service_annotation(const std::string& key) const;
  [[nodiscard]] int port() const;
  [[nodiscard]] const model::Listener& listener() const { return endpoint.listener(port()); }
  /// The sub-path, with no last slash. Empty for the root, and for a pattern of the user's own.
  [[nodiscard]] std::string prefix() const;
  /// An annotation that the user gives the route. Empty when missing.
  [[nodiscard]] std::string annotation(const std::string& key) const;
  [[nodiscard]] const api::Object* existing_of(const api::Type& type) const;
  /// These are null where there is none.
  [[nodiscard]] const api::Object* live_route() const;
  [[nodiscard]] const api::Object* live_service() const;
  /// The port of our live Service, if there is one.
  [[nodiscard]] std::optional<int> routed_port() const;
  [[nodiscard]] std::string command(std::string_view verb) const;
};

/// Those of every endpoint, in the order in which they are deleted: a route goes before all that it names.
std::vector<const api::Object*> our_objects(const model::Snapshot& snapshot);

}  // namespace sparkops::route
