#include "sparkops/expose/checks.hpp"

#include <algorithm>

#include "expose/certificate.hpp"
#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/bookkeeping/apply.hpp"
#include "sparkops/kube/optional_read.hpp"

namespace sparkops::expose {
namespace {

/// Other people's routes: in the whole cluster if we may list them, and otherwise in the namespace.
class Rivals {
 public:
  Rivals(kube::Client& client, const judge::Reconciliation& pass) : client_(client), pass_(pass) {}

  /// The resource's other routes count as they will be.
  std::vector<api::Object> of(const model::Manifest& route) {
    std::vector<api::Object> rivals;
    for (const api::Type& type : route::rivals_of(route.type)) {
      if (!listed_.contains(type)) listed_[type] = list(type);
      std::ranges::copy(listed_[type], std::back_inserter(rivals));
      for (const model::Manifest& sibling : pass_.routes.objects) {
        if (sibling.type == type && route::endpoint_of(sibling.body) != route::endpoint_of(route.body))
          rivals.push_back(api::decode_object(type, sibling.body));
      }
    }
    return rivals;
  }

 private:
  std::vector<api::Object> list(const api::Type& type) {
    auto everywhere = kube::if_allowed([&] { return client_.list({type}); });
    std::vector<api::Object> routes = std::move(everywhere.value).value_or(std::vector<api::Object>());
    if (everywhere.unread) {
      for (const auto& [name, route] : pass_.snapshot().related->all(type)) routes.push_back(route);
    }
    std::erase_if(routes, [&](const api::Object& other) {
      return other.meta.owned_by(pass_.snapshot().exposer().meta.uid) &&
             other.meta.labels.contains(api::keys::endpoint);
    });
    return routes;
  }

  kube::Client& client_;
  const judge::Reconciliation& pass_;
  std::map<api::Type, std::vector<api::Object>> listed_;
};

void check_overlap(const cluster::Session& session, const judge::Reconciliation& pass, const model::Manifest& route,
                   Rivals& rivals) {
  const auto address = std::ranges::find_if(pass.routes.addresses, [&](const route::Address& one) {
    return !one.by_operator && name_of(one.endpoint) == route::endpoint_of(route.body);
  });
  if (address == pass.routes.addresses.end()) return;
  const route::Overlap overlap = route::find_overlap(route, rivals.of(route), address->balancer.host_rule);
  if (address->is_new) bookkeeping::throw_first(pass.plan.resource, overlap.refusals);
  // Bringing a route up to date takes nothing from anyone.
  for (const model::Refusal& clash : overlap.refusals) session.console.warning(clash.cause);
  bookkeeping::print_notes(session.console, overlap.notes);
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

void check_routes(const cluster::Session& session, const judge::Reconciliation& pass) {
  Rivals rivals(session.client, pass);
  for (const model::Step& step : pass.routes.steps) {
    if (step.action() == model::Action::Delete || route::rivals_of(step.target.type).empty()) continue;
    check_overlap(session, pass, {step.target.type, step.desired()}, rivals);
    if (step.target.type != api::types::ingress) continue;
    const Json& annotations = json::at(step.desired(), "metadata.annotations");
    if (annotations.contains("cert-manager.io/issuer") || annotations.contains("cert-manager.io/cluster-issuer"))
      continue;
    for (const route::Address& address : pass.routes.addresses) {
      if (address.route == step.target) check_certificate(session, address);
    }
  }
}

}  // namespace sparkops::expose
