#include "expose/caller.hpp"

#include "sparkops/base/format.hpp"
#include "sparkops/base/interrupt.hpp"
#include "sparkops/base/system.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/cluster/pod_proxy.hpp"
#include "sparkops/route/traits.hpp"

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

kube::HttpResult send(const kube::Dial& dial, kube::Request request) {
  request.timeout = std::chrono::seconds(20);
  request.cancelled = interrupt::requested;
  kube::HttpResult result = kube::Http().send(dial, request);
  interrupt::check();
  return result;
}

}  // namespace

Caller::Caller(kube::Client& client, const judge::Reconciliation& pass, route::Address address)
    : client_(client), pass_(pass), address_(std::move(address)) {
  if (address_.host.starts_with("*.")) address_.host.replace(0, 1, "probe");
}

kube::Dial Caller::dial_to(std::string controller) const {
  if (text::contains(controller, ":")) controller = "[" + controller + "]";
  kube::Dial dial{.origin = fmt::format("{}://{}:{}", address_.tls ? "https" : "http",
                                        address_.host.empty() ? controller : address_.host, address_.port),
                  .tls = {.authorities = client_authorities(), .add_to_system = true},
                  .http2_only = route::traits_of(address_.endpoint).grpc};
  if (!controller.empty()) dial.address = fmt::format("{}:{}", controller, address_.port);
  const auto url = kube::Url::parse(dial.origin);
  if (url && controller.empty() && (address_.tls || !dial.http2_only)) dial.proxy = kube::proxy_from_environment(*url);
  return dial;
}

Call Caller::call(const std::string& controller, const StoredCertificate& certificate) {
  kube::Dial dial = dial_to(controller);
  kube::HttpResult result = send(dial, request_for(address_));
  const bool is_private =
      result.failure == HttpFailure::UntrustedCertificate && certificate.status == StoredCertificate::Status::Read;
  if (is_private) {
    dial.tls = {.authorities = certificate.chain};
    result = send(dial, request_for(address_));
  }
  if (const auto fallback = fallback_for(address_, result.response)) result = send(dial, *fallback);

  // A proxy's own errors, a request for a login among them, say nothing of the route.
  if (!dial.proxy.empty() && !address_.tls && result.response.status >= 403) result.failure = HttpFailure::Proxy;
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
    return {
        {Verdict::Broken, Hop::Controller, "another server answers, and not " + pass_.serving_pod()->ref().brief()}};
  }
  if (answer.kind == Answer::Kind::Gate) {
    const std::string path = request_for(address_).path;
    const model::PodReply direct =
        ask_pod(path.substr(path.starts_with(address_.path + "/") ? address_.path.size() : 0));
    if (is_same_gate(response, direct)) return {{Verdict::Verified, Hop::None, "it asks for the pod's own login"}};
    const bool is_unasked = direct.outcome == model::PodReply::Outcome::Blocked;
    return {.proof = {.detail = fmt::format("a login or a firewall answers ({}), and {}", answer.detail,
                                            is_unasked ? "the pod cannot be asked whether that is its own"
                                                       : "it is not the pod's, so what lies behind it is untried")},
            .met_gate = true};
  }
  if (address_.endpoint == model::EndpointName::Serve && response.status >= 502 && !pod_listens())
    return {.proof = {.detail = "the route is in place, and no Serve application runs yet"}, .is_final = true};
  return {.proof = {Verdict::Broken, Hop::Controller, answer.detail}, .was_answered = true};
}

bool Caller::is_another_server(const kube::Dial& dial) {
  const std::string path = identity_path(address_.endpoint);
  // A Service that outlives the resource may rightly lead to its sibling, and one of several servers to another.
  if (path.empty() || pass_.snapshot().holder || pass_.servers().active_count() > 1) return false;
  const std::string answering = identity_in(send(dial, {.path = address_.path + path}).response.body);
  if (answering.empty()) return false;
  const std::string ours = identity_in(ask_pod(path).body);
  return !ours.empty() && ours != answering;
}

model::PodReply Caller::ask_pod(const std::string& path) {
  return cluster::PodProxy(client_).check(*pass_.serving_pod(), {address_.pod_port, address_.pod_speaks_tls}, path);
}

bool Caller::pod_listens() {
  const model::PodReply reply = cluster::PodProxy(client_).knock(*pass_.serving_pod(), address_.pod_port);
  // With no tunnel, a refusal may be a firewall's. A wrong port is the likelier cause here.
  return reply.outcome != model::PodReply::Outcome::Closed && !reply.was_refused;
}

}  // namespace sparkops::expose
