#include "sparkops/expose/proof.hpp"

#include <algorithm>

#include "expose/caller.hpp"
#include "expose/stranger.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/expose/objection.hpp"
#include "sparkops/kube/optional_read.hpp"

namespace sparkops::expose {
namespace {

class Prover {
 public:
  Prover(const cluster::Session& session, const judge::Reconciliation& reconciliation, const route::Address& address)
      : session_(session), reconciliation_(reconciliation), caller_(session.client, reconciliation, address) {}

  [[nodiscard]] const route::Address& address() const { return caller_.address(); }

  Proof prove_once() { return conclude(attempt()); }

  /// Zero is no limit.
  Proof prove_within(Duration timeout) {
    const Stopwatch waiting;
    Stopwatch objecting;
    Call last = attempt();
    const bool awaits_cloud = is_starting();
    for (; last.proof.verdict != Verdict::Verified && !last.is_final; last = attempt()) {
      const bool is_refused = is_objected_to() || last.met_gate;
      if (!is_refused) objecting = {};
      const bool out_of_patience = awaits_cloud ? is_refused && objecting.exceeded(patience_for_refusal())
                                                : waiting.exceeded(patience_in_cluster(last.proof, timeout));
      if (out_of_patience || waiting.exceeded(timeout)) break;
      if (awaits_cloud) announce(last.proof);
      session_.runtime().sleep(Duration(awaits_cloud ? 2000 : 500));
    }
    return conclude(last);
  }

 private:
  /// A route that cannot be reached gets less time than a wrong answer, which may only mean that the controller lags.
  static Duration patience_in_cluster(const Proof& proof, Duration timeout) {
    return capped(timeout, time_for_controller) / (proof.verdict == Verdict::Broken ? 1 : 3);
  }

  [[nodiscard]] Duration patience_for_refusal() const {
    constexpr Duration time_for_retries = std::chrono::minutes(2);
    return is_objected_to() && report_.objection->kind == Objection::Kind::Retry ? time_for_retries
                                                                                 : time_for_controller;
  }

  [[nodiscard]] bool is_objected_to() const {
    return report_.objection && report_.objection->kind >= Objection::Kind::Retry;
  }

  /// A cloud's balancer gives wrong answers for minutes after its route, or the pod behind it, has changed.
  [[nodiscard]] bool is_starting() const {
    const api::Pod* server = reconciliation_.serving_pod();
    const Time changed = std::max(report_.written, server != nullptr ? server->meta.created : Time());
    return address().balancer.is_cloud && session_.client.server_time() < changed + route::cloud_lag;
  }

  void announce(const Proof& proof) {
    const std::string state = with_reach(proof).detail;
    // The part in brackets is left out of the comparison, since a timeout's message differs each time.
    if (const std::string gist = state.substr(0, state.find('(')); std::exchange(announced_, gist) != gist)
      session_.console.waiting(fmt::format("waiting for the cloud's balancer{}: {}",
                                           is_objected_to() ? "" : ", which takes minutes", state));
  }

  Call attempt() {
    using Kind = Objection::Kind;
    report_ = read_report(session_.client, address());
    if (!report_.objection) return call_route();
    const auto& [kind, detail] = *report_.objection;
    if (kind == Kind::Silence && address().balancer.is_cloud) return {{.detail = detail}};
    if (kind == Kind::Silence || kind == Kind::Rejection) return {{Verdict::Broken, Hop::Controller, detail}};
    Call call = call_route();
    const bool speaks_for_itself = call.proof.verdict == Verdict::Verified || call.proof.hop == Hop::Pod;
    if (!speaks_for_itself && kind != Kind::Progress)
      return {.proof = {Verdict::Broken, Hop::Controller, detail},
              .is_final = reconciliation_.serving_pod() == nullptr};
    call.proof.detail += "; also, " + detail;
    return call;
  }

  Call call_route() {
    if (reconciliation_.serving_pod() == nullptr) {
      return {.proof = {.detail = fmt::format("there is no server pod; `{}` says why",
                                              reconciliation_.plan.resource.command("status"))},
              .is_final = true};
    }
    const StoredCertificate certificate = read_certificate(session_.client, address().certificate);
    if (address().tls && certificate.status == StoredCertificate::Status::Missing)
      return {{.detail = address().certificate.brief() + " does not exist yet"}};

    const std::string& controller = report_.address;
    // While the old route exists, the host's name could still lead to it.
    const bool by_name = !address().host.empty() && !address().has_predecessor;
    Call direct = by_name ? caller_.call("", certificate) : Call{{.hop = Hop::Dns}};
    if (direct.proof.verdict == Verdict::Verified) return direct;
    if (controller.empty() && direct.proof.hop != Hop::Dns) return direct;
    if (controller.empty()) {
      return {{.detail = std::string(by_name ? "its name does not resolve here, and " : "") +
                         "the controller has published no address yet"}};
    }

    Call through = caller_.call(controller, certificate);
    if (direct.proof.hop == Hop::Dns) {
      if (!address().host.empty() && through.proof.verdict == Verdict::Verified)
        through.proof.detail += fmt::format(" at {}; point {} there in DNS", controller, address().host);
      return through;
    }
    if (through.proof.verdict != Verdict::Verified) return direct.proof.verdict == Verdict::Broken ? direct : through;
    // The controller may have taken the route up between the two calls.
    if (Call again = caller_.call("", certificate); again.proof.verdict == Verdict::Verified) return again;
    direct.proof = {direct.met_gate ? Verdict::NotVerified : Verdict::Broken, direct.met_gate ? Hop::None : Hop::Dns,
                    fmt::format("the controller at {} serves the route, and {} leads elsewhere ({})", controller,
                                address().host, direct.proof.detail)};
    return direct;
  }

  Proof conclude(const Call& last) {
    Proof proof =
        last.was_answered && last.proof.hop == Hop::Controller ? look_behind_controller(last.proof) : last.proof;
    const bool is_the_balancers = proof.hop != Hop::Pod && proof.hop != Hop::Service && !is_objected_to();
    if (proof.verdict == Verdict::Broken && is_the_balancers && is_starting())
      return {.detail = "the cloud's balancer may still be starting: " + last.proof.detail};
    return last.met_gate || last.is_final ? proof : with_reach(proof);
  }

  [[nodiscard]] Proof with_reach(Proof proof) const {
    if (proof.verdict == Verdict::NotVerified && address().balancer.is_internal)
      proof.detail += "; the balancer is internal, so only its own network reaches it";
    return proof;
  }

  Proof look_behind_controller(Proof proof) {
    if (!caller_.pod_listens())
      return {Verdict::Broken, Hop::Pod,
              fmt::format("nothing listens on port {} of {} ({})", address().pod_port,
                          reconciliation_.serving_pod()->ref().brief(), proof.detail)};
    if (!has_endpoints())
      return {Verdict::Broken, Hop::Service,
              fmt::format("service/{} has no endpoints ({})", address().service, proof.detail)};
    proof.detail = fmt::format(
        "the pod listens and its Service leads to it, and the controller gives {}; see the controller's log",
        proof.detail);
    return proof;
  }

  bool has_endpoints() {
    if (address().service.empty()) return true;
    const auto slices = kube::if_allowed([&] {
      return session_.client.list(
          {api::types::endpoint_slice, address().route.ns, "kubernetes.io/service-name=" + address().service});
    });
    return slices.unread ||
           std::ranges::any_of(slices.value.value_or(std::vector<api::Object>()), [](const api::Object& slice) {
             return !json::list(slice.body, "ports").empty() &&
                    std::ranges::any_of(json::list(slice.body, "endpoints"), [](const Json& endpoint) {
                      return json::boolean(endpoint, "conditions.ready").value_or(true);
                    });
           });
  }

  const cluster::Session& session_;
  const judge::Reconciliation& reconciliation_;
  Caller caller_;
  ControllerReport report_;
  std::string announced_;
};

Proof proof_of(const Reception& reception) {
  if (reception.kind == Reception::Kind::TurnedAway)
    return {Verdict::Verified, Hop::None, "its login turns a stranger away with " + reception.detail};
  if (reception.kind == Reception::Kind::LetIn)
    return {Verdict::Broken, Hop::Controller, "strangers get in (" + reception.detail + "); `expose` closes it"};
  return {.detail = reception.detail};
}

}  // namespace

ProvenAddress prove(const cluster::Session& session, const judge::Reconciliation& reconciliation,
                    route::Address address, std::optional<Duration> timeout) {
  if (address.is_sealed && address.held_back.empty())
    return {std::move(address), Proof{.detail = "the route is closed until its login is proven"}};
  if (!address.routed) {
    const std::string why = address.held_back.empty() ? "the route does not exist yet"
                                                      : "the route is held back until " + address.held_back;
    return {std::move(address), Proof{.detail = why}};
  }
  if (address.has_external_login) return {address, proof_of(call_as_stranger(session.client, {address}))};
  Prover prover(session, reconciliation, address);
  Proof proof = timeout ? prover.prove_within(*timeout) : prover.prove_once();
  if (prover.address().tls != address.tls) proof.detail += "; its plain address redirects to this one";
  address.tls = prover.address().tls;
  address.port = prover.address().port;
  return {std::move(address), std::move(proof)};
}

}  // namespace sparkops::expose
