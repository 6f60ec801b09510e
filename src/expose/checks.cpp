#include "sparkops/expose/checks.hpp"

#include <algorithm>

#include "expose/certificate.hpp"
#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/bookkeeping/apply.hpp"
#include "sparkops/kube/optional_read.hpp"
#include "sparkops/view/plan.hpp"

namespace sparkops::expose {
namespace {

/// Lists routes in the whole cluster if the user may, and otherwise in the namespace.
std::vector<api::Object> list_routes(kube::Client& client, const api::Type& type, const std::string& ns) {
  auto routes = kube::if_allowed([&] { return client.list({type}); });
  if (routes.unread && !ns.empty()) routes = kube::if_allowed([&] { return client.list({type, ns}); });
  return std::move(routes.value).value_or(std::vector<api::Object>());
}

std::string owner_of(const api::Object& route) {
  return route.meta.labels.contains(api::keys::endpoint) && !route.meta.owners.empty() ? route.meta.owners.front().uid
                                                                                       : "";
}

/// The routes that could have the same address, except those of the same resource.
std::vector<api::Object> rivals_of(kube::Client& client, const api::Object& route) {
  std::vector<api::Object> rivals;
  for (const api::Type& type : route::rivals_of(route.type))
    std::ranges::move(list_routes(client, type, route.meta.ns), std::back_inserter(rivals));
  std::erase_if(rivals, [&](const api::Object& other) {
    return other.ref() == route.ref() || (!owner_of(route).empty() && owner_of(other) == owner_of(route));
  });
  return rivals;
}

bool is_older(const api::Object& one, const api::Object& other) {
  return std::pair(one.meta.created, one.ref()) < std::pair(other.meta.created, other.ref());
}

void check_overlap(const cluster::Session& session, const judge::Reconciliation& reconciliation,
                   const model::Manifest& route) {
  const auto address = std::ranges::find_if(reconciliation.routes.addresses, [&](const route::Address& one) {
    return !one.by_operator && name_of(one.endpoint) == route::endpoint_of(route.body);
  });
  if (address == reconciliation.routes.addresses.end()) return;
  const api::Object planned = api::decode_object(route.type, route.body);
  std::vector<api::Object> rivals = rivals_of(session.client, planned);
  const auto add_if_rival = [&](const api::Object& other) {
    if (std::ranges::count(route::rivals_of(route.type), other.type) > 0) rivals.push_back(other);
  };
  // The resource's other routes count as they will be.
  for (const model::Manifest& sibling : reconciliation.routes.objects) {
    if (route::endpoint_of(sibling.body) != route::endpoint_of(route.body))
      add_if_rival(api::decode_object(sibling.type, sibling.body));
  }
  const api::Ref exposer = reconciliation.snapshot().exposer().ref();
  const std::scoped_lock lock(session.planned->mutex);
  for (const auto& [resource, other] : session.planned->routes) {
    if (resource != exposer) add_if_rival(other);
  }
  const route::Overlap overlap = route::find_overlap(route, rivals, address->balancer.host_rule);
  if (address->is_new) model::throw_first(reconciliation.plan.resource, overlap.refusals);
  session.planned->routes.emplace_back(exposer, planned);
  // Updating an existing route takes no address from anyone, so a clash is only a warning.
  for (const model::Refusal& clash : overlap.refusals) session.console.warning(clash.cause);
  view::print_notes(session.console, overlap.notes);
}

/// Deletes our new route if another run created one for the same address at the same moment. The later route goes at
/// once. The earlier one goes too if the other stays, since that run may not have seen the clash.
void yield_if_taken(const cluster::Session& session, const api::Object& resource, const api::Ref& ref) {
  const std::optional<api::Object> ours = session.client.get(ref);
  if (!ours) return;
  for (const Time start = session.runtime().now();; session.runtime().sleep(Duration(500))) {
    std::vector<api::Object> rivals = rivals_of(session.client, *ours);
    const std::vector<model::Refusal> clashes = route::find_overlap({ours->type, ours->body}, rivals).refusals;
    if (clashes.empty()) return;
    std::erase_if(rivals, [&](const api::Object& other) { return is_older(*ours, other); });
    if (route::find_overlap({ours->type, ours->body}, rivals).refusals.empty() &&
        session.runtime().since(start) < route::controller_lag)
      continue;
    bookkeeping::apply_step(session, resource, model::delete_step(*ours, model::Part::Route, clashes.front().cause));
    model::throw_first(resource.ref(), clashes);
  }
}

void check_certificate(const cluster::Session& session, const route::Address& address) {
  constexpr std::chrono::days soon(14);
  const StoredCertificate stored = read_certificate(session.client, address.certificate);
  if (stored.status == StoredCertificate::Status::Missing)
    session.console.warning(address.certificate.brief() +
                            " does not exist yet, so the route has no certificate until it does");
  if (stored.status != StoredCertificate::Status::Read) return;
  const auto refuse = [&](const std::string& cause) {
    throw Error(Fault::Refused, address.certificate.str(), cause, "Renew it, or name another Secret.");
  };
  const auto facts = inspect_certificate(stored.chain, address.host);
  if (!facts) return refuse("has no certificate in tls.crt");
  if (!facts->names_host) refuse("its certificate is not for " + address.host);
  if (facts->expires < now()) refuse("its certificate expired on " + format_time(facts->expires));
  if (facts->expires < now() + soon)
    session.console.warning(
        fmt::format("the certificate in {} expires on {}", address.certificate.brief(), format_time(facts->expires)));
}

}  // namespace

void check_routes(const cluster::Session& session, const judge::Reconciliation& reconciliation) {
  for (const model::Step& step : reconciliation.routes.steps) {
    if (step.action() == model::Action::Delete || route::rivals_of(step.target.type).empty()) continue;
    check_overlap(session, reconciliation, {step.target.type, step.desired()});
    if (step.target.type != api::types::ingress) continue;
    const Json& annotations = json::at(step.desired(), "metadata.annotations");
    if (annotations.contains("cert-manager.io/issuer") || annotations.contains("cert-manager.io/cluster-issuer"))
      continue;
    for (const route::Address& address : reconciliation.routes.addresses) {
      if (address.route == step.target) check_certificate(session, address);
    }
  }
}

void take_step(const cluster::Session& session, const api::Object& resource, const model::Step& step) {
  bookkeeping::apply_step(session, resource, step);
  if (route::claims_an_address(step)) yield_if_taken(session, resource, step.target);
}

std::multimap<std::string, model::Refusal> shared_addresses(kube::Client& client, const std::string& ns) {
  std::map<std::string, std::vector<api::Object>> by_host;
  for (const api::Type& type : {api::types::ingress, api::types::http_route, api::types::grpc_route}) {
    for (const api::Object& route : list_routes(client, type, ns)) {
      for (const std::string& host : route::hosts_of(route)) by_host[host].push_back(route);
    }
  }
  std::multimap<std::string, model::Refusal> shared;
  for (auto& [host, routes] : by_host) {
    std::ranges::sort(routes, is_older);
    std::vector<api::Object> older;
    for (const api::Object& route : routes) {
      const std::string owner = owner_of(route);
      const bool has_sibling = std::ranges::count(older, owner, owner_of) > 0;
      if (!owner.empty() && !has_sibling) {
        for (model::Refusal& clash : route::find_overlap({route.type, route.body}, older).refusals)
          shared.emplace(owner, std::move(clash));
      }
      older.push_back(route);
    }
  }
  return shared;
}

}  // namespace sparkops::expose
