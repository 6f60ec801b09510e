#include "sparkops/expose/objection.hpp"
#include "sparkops/inspect/events.hpp"

#include "sparkops/base/format.hpp"
#include "sparkops/base/redact.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/base/version.hpp"
#include "sparkops/judge/trouble.hpp"
#include "sparkops/kube/optional_read.hpp"
#include "sparkops/route/config.hpp"
#include "sparkops/route/standing.hpp"

namespace sparkops::expose {
namespace {

using Kind = Objection::Kind;

class Reader {
 public:
  Reader(kube::Client& client, const route::Address& address) : client_(client), address_(address) {}

  ControllerReport read() {
    const auto route = client_.get(address_.route);
    if (!route) return {Objection{Kind::Rejection, address_.route.brief() + " does not exist"}};
    const api::Writer* we = route->meta.writer(product_name);
    report_.written = std::max(route->meta.created, we != nullptr ? we->time : Time());
    report_.address = route::published_address(*route);
    read_events(address_.route);
    if (text::contains(route->meta.annotation("ingress.kubernetes.io/backends"), "UNHEALTHY"))
      object(Kind::Progress, "GKE's health check has not passed");
    if (address_.gateway.empty()) return report_;

    read_gateway(*route);
    for (const api::Ref& ref : address_.policies) {
      const auto policy = get_if_allowed(ref);
      if (const auto denial = policy ? route::denial_of_policy(*policy) : std::nullopt)
        object(Kind::Rejection, fmt::format("{} is not attached {}", ref.brief(), denial->str()));
    }
    return report_;
  }

 private:
  void object(Kind kind, const std::string& detail) {
    constexpr std::size_t longest = 600;
    if (!report_.objection || report_.objection->kind < kind)
      report_.objection = {kind, text::shortened(redact::text(detail), longest)};
  }

  std::optional<api::Object> get_if_allowed(const api::Ref& ref) {
    return kube::if_allowed([&] { return client_.get(ref); }).value;
  }

  /// The last Warning since we wrote the route, unless the controller has reported success after it.
  void read_events(const api::Ref& about) {
    std::optional<judge::Event> warning;
    for (const judge::Event& event : inspect::recent_events(client_, about)) {
      if (event.kind != about.type.kind || event.last_seen < report_.written) continue;
      if (event.is_warning) warning = event;
      if (text::is_one_of(event.reason, {"SuccessfullyReconciled", "AddedOrUpdated", "DeploySucceed"})) warning.reset();
    }
    if (!warning) return;
    const bool is_retried = text::is_one_of(warning->reason, {"Sync", "FailedDeployModel"});
    // GKE reports no success, so a failure that has stopped recurring is over.
    if (is_retried && warning->last_seen + route::cloud_lag < client_.server_time()) return;
    object(is_retried ? Kind::Retry : Kind::Warning,
           fmt::format("{} has the Warning ({}) {}", about.brief(), warning->reason, warning->message));
  }

  void read_gateway(const api::Object& route) {
    const route::GatewayName name = route::parse_gateway(address_.gateway);
    const std::string the_gateway = "the Gateway " + address_.gateway;
    const route::Acceptance acceptance = route::acceptance_of(route, name.ref);
    if (acceptance.denial) {
      object(acceptance.denial->type == "Reconciled" ? Kind::Retry : Kind::Rejection,
             fmt::format("{} does not accept the route {}", the_gateway, acceptance.denial->str()));
    }
    if (!acceptance.is_known)
      object(Kind::Silence,
             the_gateway + " has not accepted the route; check that it exists, and that its controller runs");

    const auto gateway = get_if_allowed(name.ref);
    if (!gateway) return;
    if (report_.address.empty()) report_.address = route::published_address(*gateway);
    read_events(name.ref);
    const auto denial = route::denial_of_gateway(*gateway, name.listener);
    if (!denial) return;
    const bool is_starting = text::is_one_of(denial->reason, {"Pending", "AddressNotAssigned"});
    if (is_starting && !acceptance.is_known) return;
    object(is_starting ? Kind::Progress : Kind::Warning,
           fmt::format("{} has {}=False {}", the_gateway, denial->type, denial->str()));
  }

  kube::Client& client_;
  const route::Address& address_;
  ControllerReport report_;
};

}  // namespace

ControllerReport read_report(kube::Client& client, const route::Address& address) {
  return Reader(client, address).read();
}

}  // namespace sparkops::expose
