#include "route/claims.hpp"

#include <algorithm>

#include "route/profile.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::route {
namespace {

std::string plain_start_of(const std::string& pattern) {
  std::string path = text::replace_all(pattern, "[.]", ".");
  while (path.ends_with('/') || !is_plain_path(path)) path.pop_back();
  return path;
}

/// The paths of the rules that have a backend. A rule that also matches on headers or methods does not claim its path.
std::vector<std::string> paths_of_gateway_route(const Json& route) {
  std::vector<std::string> paths;
  for (const Json& rule : json::list(route, "spec.rules")) {
    if (json::list(rule, "backendRefs").empty()) continue;
    if (json::list(rule, "matches").empty()) paths.emplace_back();
    for (const Json& match : json::list(rule, "matches")) {
      if (match.size() == (match.contains("path") ? 1 : 0))
        paths.push_back(plain_start_of(json::text(match, "path.value")));
    }
  }
  return paths;
}

Backend ingress_backend(const Json& backend) {
  if (const Json& resource = json::member(backend, "resource"); !resource.is_null())
    return {.name = json::text(resource, "kind") + "/" + json::text(resource, "name"), .is_service_port = false};
  const Json& port = json::at(backend, "service.port");
  // To AWS's controller, the port "use-annotation" names an action of its own.
  return {.name = json::text(backend, "service.name"),
          .port = json::member(port, port.contains("name") ? "name" : "number"),
          .is_service_port = port.is_object() && json::text(port, "name") != "use-annotation"};
}

}  // namespace

std::string Claim::gateway_name() const {
  return gateway.name.empty() ? "" : gateway.ns + "/" + gateway.name + (listener.empty() ? "" : "/" + listener);
}

bool Claim::shares_balancer_with(const Claim& other) const {
  const auto may_be_same = [](const std::string& one, const std::string& another) {
    return one.empty() || another.empty() || one == another;
  };
  return gateway == other.gateway && may_be_same(class_name, other.class_name) && may_be_same(listener, other.listener);
}

bool is_route(const api::Type& type) {
  return type == api::types::ingress || type == api::types::http_route || type == api::types::grpc_route;
}

std::vector<Claim> claims_of(const api::Type& type, const Json& route) {
  std::vector<Claim> claims;
  if (type == api::types::ingress) {
    for (const Json& rule : json::list(route, "spec.rules")) {
      for (const Json& entry : json::list(rule, "http.paths")) {
        claims.push_back({.class_name = class_of_ingress(route),
                          .host = json::text(rule, "host"),
                          .path = plain_start_of(json::text(entry, "path"))});
      }
    }
    return claims;
  }
  std::vector<std::string> hosts = json::strings(route, "spec.hostnames");
  if (hosts.empty()) hosts.emplace_back();
  for (const Json& parent : json::list(route, "spec.parentRefs")) {
    const api::Ref gateway = parent_named_by(parent, json::text(route, "metadata.namespace"));
    for (const std::string& path : paths_of_gateway_route(route)) {
      for (const std::string& host : hosts)
        claims.push_back({"", gateway, json::text(parent, "sectionName"), host, path});
    }
  }
  return claims;
}

std::vector<Backend> backends_of(const Json& route_spec) {
  std::vector<Backend> backends{ingress_backend(json::member(route_spec, "defaultBackend"))};
  for (const Json& rule : json::list(route_spec, "rules")) {
    for (const Json& path : json::list(rule, "http.paths"))
      backends.push_back(ingress_backend(json::member(path, "backend")));
    for (const Json& backend : json::list(rule, "backendRefs"))
      backends.push_back({json::text(backend, "name"), json::member(backend, "port")});
  }
  std::erase_if(backends, [](const Backend& backend) { return backend.name.empty(); });
  return backends;
}

bool leads_to(const api::Object& route, const std::string& service) {
  return std::ranges::count(backends_of(json::member(route.body, "spec")), service, &Backend::name) > 0;
}

std::string class_of_ingress(const Json& ingress) {
  const std::string name = json::text(ingress, "spec.ingressClassName");
  return name.empty()
             ? json::text(json::member(json::at(ingress, "metadata.annotations"), "kubernetes.io/ingress.class"))
             : name;
}

api::Ref parent_named_by(const Json& parent, const std::string& ns) {
  const bool is_gateway = text::is_one_of(json::text(parent, "kind"), {"", "Gateway"});
  return {is_gateway ? api::types::gateway : api::types::service,
          parent.contains("namespace") ? json::text(parent, "namespace") : ns, json::text(parent, "name")};
}

}  // namespace sparkops::route
