#include "route/request.hpp"

#include <algorithm>

#include "route/claims.hpp"
#include "route/lookups.hpp"
#include "route/profile.hpp"
#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::route {

std::string Request::name() const {
  constexpr std::size_t room_for_suffixes = 52;
  const api::Object& exposer = snapshot.exposer();
  const std::string group = exposer.type.is_namesake ? "-" + text::cut(exposer.type.group, '.').first : "";
  return api::fitted_name(fmt::format("{}{}-sparkops-{}", exposer.meta.name, group, name_of(endpoint.name)),
                          room_for_suffixes);
}

int Request::port() const {
  if (route_config.port) return *route_config.port;
  // Where the endpoint's port is only a guess, keep the port that the live route has.
  return endpoint.port_guess.why.empty() ? endpoint.routed_port() : routed_port().value_or(endpoint.routed_port());
}

std::string Request::prefix() const {
  return is_plain_path(route_config.path) ? route_config.path.substr(0, route_config.path.find_last_not_of('/') + 1)
                                          : "";
}

std::string Request::annotation(const std::string& key) const {
  const auto found = route_config.annotations.find(key);
  return found == route_config.annotations.end() ? "" : found->second;
}

std::string Request::service_annotation(const std::string& key) const {
  const api::Object* live = snapshot.related->find(api::types::service, service());
  return live == nullptr ? "" : live->meta.annotation(key);
}

const api::Object* Request::existing_of(const api::Type& type) const {
  const auto found = std::ranges::find(existing, type, &api::Object::type);
  return found == existing.end() ? nullptr : *found;
}

const api::Object* Request::live_route() const {
  const auto found = std::ranges::find_if(existing, is_route, &api::Object::type);
  return found == existing.end() ? nullptr : *found;
}

const api::Object* Request::live_service() const {
  const api::Object* live = snapshot.related->find(api::types::service, name());
  return std::ranges::count(existing, live) > 0 ? live : nullptr;
}

std::optional<int> Request::routed_port() const {
  const api::Object* live = live_service();
  if (live == nullptr || json::list(live->body, "spec.ports").empty()) return std::nullopt;
  return static_cast<int>(json::integer(json::list(live->body, "spec.ports").front(), "port").value_or(0));
}

std::string Request::command(std::string_view verb) const {
  return snapshot.wanted.ref().command(fmt::format("{} {}", verb, name_of(endpoint.name)));
}

std::vector<const api::Object*> our_objects(const model::Snapshot& snapshot) {
  using namespace api::types;
  std::vector<const api::Object*> objects;
  for (const api::Type& type : {ingress, http_route, grpc_route, middleware, service, servers_transport, backend_config,
                                gcp_backend_policy, health_check_policy, target_group, target_group_beta}) {
    for (const auto& [name, object] : listing_of(snapshot, type).all(type)) {
      if (object.meta.owned_by(snapshot.exposer().meta.uid) && object.meta.labels.contains(api::keys::endpoint))
        objects.push_back(&object);
    }
  }
  return objects;
}

bool has_routes(const model::Snapshot& snapshot) {
  return snapshot.exposer().meta.annotations.contains(api::keys::expose) || !our_objects(snapshot).empty();
}

}  // namespace sparkops::route
