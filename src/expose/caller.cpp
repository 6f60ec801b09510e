#include "expose/caller.hpp"

#include "expose/dial.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/inspect/pod_proxy.hpp"

namespace sparkops::expose {
namespace {

using kube::HttpFailure;

constexpr std::chrono::seconds patience(20);

}  // namespace

Caller::Caller(kube::Client& client, const judge::Reconciliation& reconciliation, route::Address address)
    : client_(client), reconciliation_(reconciliation), address_(std::move(address)) {
  if (address_.host.starts_with("*.")) address_.host.replace(0, 1, "probe");
}

Call Caller::call(const std::string& controller, const StoredCertificate& certificate) {
  kube::Dial dial = dial_to(controller.empty() ? address_ : at_controller(address_), controller);
  kube::HttpResult result = call_endpoint(client_, dial, address_, patience);
  const bool is_private =
      result.failure == HttpFailure::UntrustedCertificate && certificate.status == StoredCertificate::Status::Read;
  if (is_private) {
    dial.tls = {.authorities = certificate.chain};
    result = call_endpoint(client_, dial, address_, patience);
  }
  if (result.failure != HttpFailure::None) {
    const Proof proof = judge_failure(result, certificate);
    return {proof, proof.hop == Hop::Controller};
  }
  const Answer answer = judge_answer(address_, result.response);
  if (answer.kind == Answer::Kind::ToHttps) {
    address_.tls = true;
    address_.port = answer.https_port;
    return call(controller, certificate);
  }
  Call made = judge(answer, dial, result.response);
  if (is_private && made.proof.verdict == Verdict::Verified)
    made.proof.detail += "; this machine does not trust its certificate's issuer, so give clients that CA";
  return made;
}

Proof Caller::judge_failure(const kube::HttpResult& result, const StoredCertificate& certificate) const {
  const bool is_silent = result.failure == HttpFailure::Timeout && address_.balancer.is_cloud;
  if (result.failure == HttpFailure::Dns || result.failure == HttpFailure::Proxy)
    return {.hop = Hop::Dns, .detail = result.detail};
  if (result.failure == HttpFailure::Connect || is_silent)
    return {.detail = "it cannot be reached from this machine (" + result.detail + ")"};
  if (result.failure == HttpFailure::UntrustedCertificate && certificate.status != StoredCertificate::Status::Read)
    return {.detail =
                "this machine does not trust its certificate (" + result.detail + "); set SSL_CERT_FILE to its CA"};
  if (result.failure == HttpFailure::UntrustedCertificate)
    return {Verdict::Broken, Hop::Certificate,
            "the controller does not serve the certificate in " + address_.certificate.brief()};
  if (result.failure == HttpFailure::WrongCertificate || result.failure == HttpFailure::Handshake)
    return {Verdict::Broken, Hop::Certificate, result.detail};
  return {Verdict::Broken, Hop::Controller, result.detail};
}

Call Caller::judge(const Answer& answer, const kube::Dial& dial, const kube::Response& response) {
  if (answer.kind == Answer::Kind::WronglyOpen)
    return {.proof = {Verdict::Broken, Hop::Pod, "it answers without the login that it should have"}, .is_final = true};
  if (answer.kind == Answer::Kind::Server) {
    if (!is_another_server(dial)) return {{Verdict::Verified, Hop::None, answer.detail}};
    return {{Verdict::Broken, Hop::Controller,
             "another server answers, and not " + reconciliation_.serving_pod()->ref().brief()}};
  }
  if (answer.kind == Answer::Kind::Gate) {
    const std::string path = request_for(address_).path;
    const model::PodReply direct =
        ask_pod(path.substr(path.starts_with(address_.path + "/") ? address_.path.size() : 0));
    if (is_same_gate(response, direct)) return {{Verdict::Verified, Hop::None, "it asks for the pod's own login"}};
    const bool is_unasked = direct.outcome == model::PodReply::Outcome::Blocked;
    return {.proof = {.detail = fmt::format("a login or a firewall answers ({}), and {}", answer.detail,
                                            is_unasked ? "the pod cannot be asked whether that is its own"
                                                       : "it is not the pod's, so the route behind it was not tested")},
            .met_gate = true};
  }
  if (address_.endpoint == model::EndpointName::Serve && response.status >= 502 && !pod_listens())
    return {.proof = {.detail = "the route is in place, and no Serve application runs yet"}, .is_final = true};
  return {.proof = {Verdict::Broken, Hop::Controller, answer.detail}, .was_answered = true};
}

bool Caller::is_another_server(const kube::Dial& dial) {
  const std::string path = identity_path(address_.endpoint);
  // Another server may rightly answer where there are several, or where the Service belongs to a parent.
  if (path.empty() || reconciliation_.snapshot().holder || reconciliation_.servers().active_count() > 1) return false;
  const std::string answering =
      identity_in(client_.call_route(dial, {.path = address_.path + path, .timeout = patience}).response.body);
  if (answering.empty()) return false;
  const std::string ours = identity_in(ask_pod(path).body);
  return !ours.empty() && ours != answering;
}

model::PodReply Caller::ask_pod(const std::string& path) {
  return inspect::PodProxy(client_).check(*reconciliation_.serving_pod(), {address_.pod_port, address_.pod_speaks_tls},
                                          path);
}

bool Caller::pod_listens() {
  const model::PodReply reply = inspect::PodProxy(client_).knock(*reconciliation_.serving_pod(), address_.pod_port);
  // With no tunnel, a refusal may be a firewall's. A wrong port is the likelier cause here.
  return reply.outcome != model::PodReply::Outcome::Closed && !reply.was_refused;
}

}  // namespace sparkops::expose
