#include "sparkops/expose/proof.hpp"

#include <algorithm>

#include "expose/call.hpp"
#include "expose/certificate.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/interrupt.hpp"
#include "sparkops/base/system.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/engine/pod_proxy.hpp"
#include "sparkops/kube/optional_read.hpp"
#include "sparkops/route/traits.hpp"
#include "sparkops/route/wish.hpp"

namespace sparkops::expose {
namespace {

using kube::HttpFailure;

/// The authorities that PySpark and Ray's own clients would be given on this machine.
std::string client_authorities() {
  std::string authorities;
  for (const char* variable : {"GRPC_DEFAULT_SSL_ROOTS_FILE_PATH", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"}) {
    std::error_code error;
    if (const std::string path = system::variable(variable); std::filesystem::is_regular_file(path, error))
      authorities += system::read_file(path) + "\n";
  }
  return authorities;
}

/// Empty once the Gateway has accepted the route.
std::optional<Proof> gateway_objection(const api::Object& route, const std::string& gateway) {
  bool answered = false;
  for (const Json& parent : json::list(route.body, "status.parents")) {
    for (const Json& condition : json::list(parent, "conditions")) {
      if (json::integer(condition, "observedGeneration").value_or(route.meta.generation) != route.meta.generation)
        continue;
      answered = true;
      if (json::text(condition, "status") != "False" ||
          !text::is_one_of(json::text(condition, "type"), {"Accepted", "ResolvedRefs"}))
        continue;
      return Proof{Verdict::Broken, Hop::Controller,
                   fmt::format("the Gateway {} does not accept the route ({}) {}", gateway,
                               json::text(condition, "reason"), json::text(condition, "message"))};
    }
  }
  if (answered) return std::nullopt;
  return Proof{
      Verdict::Broken, Hop::Controller,
      fmt::format("the Gateway {} has not accepted the route; check that it exists, and that its controller runs",
                  gateway)};
}

class Prover {
 public:
  Prover(const engine::Session& session, const engine::Reconciliation& pass, route::Address address)
      : session_(session), pass_(pass), address_(std::move(address)) {
    if (address_.host.starts_with("*.")) address_.host.replace(0, 1, "probe");
  }

  Proof attempt() {
    const auto route = session_.client.get(address_.route);
    if (!route) return {Verdict::Broken, Hop::Controller, address_.route.brief() + " does not exist"};
    if (const auto objection = address_.gateway.empty() ? std::nullopt : gateway_objection(*route, address_.gateway))
      return *objection;
    if (pass_.serving_pod() == nullptr)
      return settle(
          {.detail = fmt::format("there is no server pod; `{}` says why", pass_.plan.resource.command("status"))});
    certificate_ = read_certificate(session_.client, address_.certificate);
    if (address_.tls && certificate_.status == StoredCertificate::Status::Missing)
      return {.detail = address_.certificate.brief() + " does not exist yet"};

    const std::string controller = controller_address(*route);
    const bool by_name = !address_.host.empty();
    Proof direct = by_name ? call("") : Proof{.hop = Hop::Dns};
    if (direct.verdict == Verdict::Verified) return direct;
    if (controller.empty())
      return direct.hop == Hop::Dns
                 ? Proof{.detail = "its name does not resolve here, and the controller has published no address yet"}
                 : direct;

    Proof through = call(controller);
    if (direct.hop == Hop::Dns) {
      if (by_name && through.verdict == Verdict::Verified)
        through.detail += fmt::format(" at {}; point {} there in DNS", controller, address_.host);
      return through;
    }
    if (through.verdict != Verdict::Verified) return direct.verdict == Verdict::Broken ? direct : through;
    // The controller may have taken the route up between the two calls.
    if (Proof again = call(""); again.verdict == Verdict::Verified) return again;
    return {Verdict::Broken, Hop::Dns,
            fmt::format("the controller at {} serves the route, and {} leads elsewhere ({})", controller, address_.host,
                        direct.detail)};
  }

  /// Waiting would not change the last result.
  [[nodiscard]] bool settled() const { return settled_; }

  /// For a route that was reached and gave no good answer, looks behind the controller.
  Proof locate_fault(Proof proof) {
    if (proof.hop != Hop::Controller || !reached_) return proof;
    if (!pod_listens())
      return {Verdict::Broken, Hop::Pod,
              fmt::format("nothing listens on port {} of {} ({})", address_.pod_port,
                          pass_.serving_pod()->ref().brief(), proof.detail)};
    if (!has_endpoints())
      return {Verdict::Broken, Hop::Service,
              fmt::format("service/{} has no endpoints ({})", address_.service, proof.detail)};
    proof.detail = fmt::format(
        "the pod listens and its Service leads to it, and the controller gives {}; see the controller's log",
        proof.detail);
    return proof;
  }

 private:
  Proof settle(Proof proof) {
    settled_ = true;
    return proof;
  }

  [[nodiscard]] std::string controller_address(const api::Object& route) const {
    for (const Json& entry : json::list(route.body, "status.loadBalancer.ingress"))
      return json::text(entry, entry.contains("ip") ? "ip" : "hostname");
    for (const api::Object& gateway : pass_.snapshot().gateways) {
      if (address_.gateway.empty() || route::parse_gateway(address_.gateway).ref != gateway.ref()) continue;
      for (const Json& entry : json::list(gateway.body, "status.addresses")) return json::text(entry, "value");
    }
    return {};
  }

  /// By the host's name, or else at `controller`.
  Proof call(std::string controller) {
    if (text::contains(controller, ":")) controller = "[" + controller + "]";
    kube::Dial dial{.origin = fmt::format("{}://{}:{}", address_.tls ? "https" : "http",
                                          address_.host.empty() ? controller : address_.host, address_.port),
                    .tls = {.authorities = client_authorities(), .add_to_system = true},
                    .http2_only = route::traits_of(address_.endpoint).grpc};
    if (!controller.empty()) dial.address = fmt::format("{}:{}", controller, address_.port);
    const auto url = kube::Url::parse(dial.origin);
    if (url && controller.empty() && (address_.tls || !dial.http2_only))
      dial.proxy = kube::proxy_from_environment(*url);
    const auto send = [&](kube::Request request) {
      request.timeout = std::chrono::seconds(20);
      request.cancelled = interrupt::requested;
      return kube::Http().send(dial, request);
    };

    kube::HttpResult result = send(request_for(address_));
    const bool is_private =
        result.failure == HttpFailure::UntrustedCertificate && certificate_.status == StoredCertificate::Status::Read;
    if (is_private) {
      dial.tls = {.authorities = certificate_.chain};
      result = send(request_for(address_));
    }
    if (const auto fallback = fallback_for(address_, result.response)) result = send(*fallback);
    interrupt::check();
    Proof proof = judge(result, !dial.proxy.empty());
    if (is_private && proof.verdict == Verdict::Verified)
      proof.detail += "; this machine does not trust its certificate's issuer, so give clients that CA";
    return proof;
  }

  Proof judge(const kube::HttpResult& result, bool proxied) {
    // A proxy's own errors, a request for a login among them, say nothing of the route.
    const bool from_proxy =
        result.failure == HttpFailure::Proxy || (proxied && !address_.tls && result.response.status >= 403);
    if (result.failure == HttpFailure::Dns || from_proxy) return {.hop = Hop::Dns, .detail = result.detail};
    if (result.failure == HttpFailure::Connect)
      return {.detail = "it cannot be reached from this machine (" + result.detail + ")"};
    if (result.failure == HttpFailure::UntrustedCertificate && certificate_.status != StoredCertificate::Status::Read) {
      return {.detail =
                  "this machine does not trust its certificate (" + result.detail + "); set SSL_CERT_FILE to its CA"};
    }
    if (result.failure == HttpFailure::UntrustedCertificate)
      return {Verdict::Broken, Hop::Certificate,
              "the controller does not serve the certificate in " + address_.certificate.brief()};
    if (result.failure == HttpFailure::WrongCertificate || result.failure == HttpFailure::Handshake)
      return {Verdict::Broken, Hop::Certificate, result.detail};
    const Answer answer =
        result.failure == HttpFailure::None ? judge_answer(address_, result.response) : Answer{.detail = result.detail};
    if (answer.wrongly_open)
      return settle({Verdict::Broken, Hop::Pod, "it answers without the login that it should have"});
    if (answer.works) return {Verdict::Verified, Hop::None, answer.detail};
    reached_ = true;
    if (address_.endpoint == model::EndpointName::Serve && result.response.status >= 502 && !pod_listens())
      return settle({.detail = "the route is in place, and no Serve application runs yet"});
    return {Verdict::Broken, Hop::Controller, answer.detail};
  }

  bool pod_listens() {
    return engine::PodProxy(session_.client).knock(*pass_.serving_pod(), address_.pod_port).outcome !=
           model::PodReply::Outcome::Closed;
  }

  bool has_endpoints() {
    if (address_.service.empty()) return true;
    const auto slices = kube::if_allowed([&] {
      return session_.client.list(
          {api::types::endpoint_slice, address_.route.ns, "kubernetes.io/service-name=" + address_.service});
    });
    return slices.unread ||
           std::ranges::any_of(slices.value.value_or(std::vector<api::Object>()), [](const api::Object& slice) {
             return !json::list(slice.body, "ports").empty() &&
                    std::ranges::any_of(json::list(slice.body, "endpoints"), [](const Json& endpoint) {
                      return json::boolean(endpoint, "conditions.ready").value_or(true);
                    });
           });
  }

  const engine::Session& session_;
  const engine::Reconciliation& pass_;
  route::Address address_;
  StoredCertificate certificate_;
  bool reached_ = false;
  bool settled_ = false;
};

}  // namespace

Proof prove(const engine::Session& session, const engine::Reconciliation& pass, const route::Address& address,
            Duration patience) {
  if (!address.routed)
    return {.detail = address.held_back.empty() ? "the route does not exist yet"
                                                : "the route is held back until " + address.held_back};
  Prover prover(session, pass, address);
  for (const Stopwatch waiting;; session.runtime().sleep(Duration(500))) {
    const Proof proof = prover.attempt();
    // A route that cannot be reached is less likely to be mended by waiting than one that the controller is yet to see.
    const bool out_of_time = waiting.elapsed() >= (proof.verdict == Verdict::Broken ? patience : patience / 3);
    if (proof.verdict == Verdict::Verified || prover.settled() || out_of_time) return prover.locate_fault(proof);
  }
}

std::string_view name_of(Verdict verdict) {
  constexpr std::array names{"verified", "not verified", "broken"};
  return names.at(static_cast<std::size_t>(verdict));
}

std::string_view name_of(Hop hop) {
  constexpr std::array names{"", "DNS", "certificate", "controller", "Service", "pod"};
  return names.at(static_cast<std::size_t>(hop));
}

}  // namespace sparkops::expose
