#include "route/succession.hpp"

#include <algorithm>

#include "route/claims.hpp"
#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/base/version.hpp"
#include "sparkops/route/standing.hpp"

namespace sparkops::route {
namespace {

StringMap our_annotations_on(const api::Object* service) {
  StringMap annotations;
  const api::Writer* we = service == nullptr ? nullptr : service->meta.writer(product_name);
  for (const std::string& key : we == nullptr ? std::vector<std::string>() : we->annotations) {
    if (!key.starts_with(api::keys::prefix) && service->meta.annotations.contains(key))
      annotations[key] = service->meta.annotation(key);
  }
  return annotations;
}

/// An in-cluster ingress controller need not report any status, so it is assumed to have taken the route up.
bool is_taken_up(const Address& address, const api::Object* live) {
  if (address.gateway.empty() && !address.balancer.is_cloud) return true;
  if (live == nullptr) return false;
  if (address.gateway.empty()) return !published_address(*live).empty();
  const Acceptance acceptance = acceptance_of(*live, parse_gateway(address.gateway).ref);
  // A Gateway may refuse the newer of two routes on a host, for as long as the older is there.
  return acceptance.is_known && (!acceptance.denial || text::contains(acceptance.denial->reason, "Conflict"));
}

}  // namespace

bool stands_already(const Request& request, const Draft& draft) {
  const model::Manifest& wanted = draft.route();
  return std::ranges::any_of(request.existing, [&](const api::Object* live) {
    if (!is_route(live->type) || json::at(live->body, "spec.tls") != json::at(wanted.body, "spec.tls")) return false;
    const std::vector<Claim> held = claims_of(live->type, live->body);
    return std::ranges::all_of(claims_of(wanted.type, wanted.body),
                               [&](const Claim& claim) { return std::ranges::count(held, claim) > 0; });
  });
}

std::optional<Succession> succession_of(const Request& request, const Draft& draft) {
  const model::Manifest& wanted = draft.route();
  const std::vector<Claim> claims = claims_of(wanted.type, wanted.body);
  std::optional<bool> changes_balancer;
  for (const api::Object* live : request.existing) {
    if (!is_route(live->type) || live->type == wanted.type) continue;
    for (const Claim& held : claims_of(live->type, live->body)) {
      const auto heir = std::ranges::find(claims, held.host, &Claim::host);
      if (heir != claims.end()) changes_balancer = heir->gateway != held.gateway;
    }
  }
  if (!changes_balancer) return std::nullopt;

  const Address& address = draft.addresses.front();
  const api::Object* heir = request.snapshot.related->find(wanted.type, address.route.name);
  const bool starts_in_cloud = address.balancer.is_cloud && *changes_balancer;
  Succession succession{.is_soon = !starts_in_cloud,
                        .kept_annotations = our_annotations_on(request.existing_of(api::types::service))};
  if (!is_taken_up(address, heir)) {
    succession.waits_for = fmt::format("its controller has taken up {}", address.route.brief());
  } else if (starts_in_cloud && request.snapshot.now < heir->meta.created + cloud_lag) {
    succession.waits_for = fmt::format("{} is {} old, so that its balancer can start and DNS can follow",
                                       address.route.brief(), format_duration(cloud_lag));
  }
  return succession;
}

}  // namespace sparkops::route
