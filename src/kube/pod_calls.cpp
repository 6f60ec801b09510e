// The calls of Client that reach into a pod, directly or by its route.
#include "kube/port_stream.hpp"
#include "kube/rest.hpp"
#include "sparkops/base/crypto.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/interrupt.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/kube/client.hpp"
#include "sparkops/kube/http.hpp"

namespace sparkops::kube {
namespace {

std::string log_path(const api::Ref& pod, const LogOptions& options, const std::string& limit) {
  return with_query(path_of(pod, "log"), {{"container", options.container},
                                          {"tailLines", options.tail_lines ? std::to_string(*options.tail_lines) : ""},
                                          {"previous", options.previous ? "true" : ""},
                                          {"timestamps", options.timestamps ? "true" : ""},
                                          {"follow", options.follow ? "true" : ""},
                                          {"sinceTime", options.since ? format_time(*options.since) : ""},
                                          {"limitBytes", limit}});
}

std::string proxy_path(const api::Ref& pod, int port, const std::string& path) {
  return fmt::format("{}:{}/proxy{}", path_of(pod), port, path);
}

Request download_request(std::string path, Headers headers, const Download& download) {
  return {.path = std::move(path),
          .headers = std::move(headers),
          .timeout = download.timeout,
          .largest_reply = limits::pod_reply,
          .on_data =
              [&](std::string_view piece) {
                download.take(piece);
                return true;
              },
          .cancelled = download.cancelled};
}

}  // namespace

std::string Client::logs(const api::Ref& pod, const LogOptions& options) {
  const Response response = requester_->send_once({.path = log_path(pod, options, "4194304"),
                                                   .at_most = conduct_.longest_call,
                                                   .largest_reply = limits::pod_reply});
  if (!succeeded(response)) throw refusal_of(response, "get", pod, "log");
  return response.body;
}

void Client::stream_logs(const api::Ref& pod, const LogOptions& options, const Download& download) {
  const Response response = requester_->send_once(download_request(log_path(pod, options, ""), {}, download));
  if (!succeeded(response)) throw refusal_of(response, "get", pod, "log");
}

Response Client::proxy(const api::Ref& pod, int port, const std::string& path, const Headers& headers,
                       Duration timeout) {
  return requester_->send_once({.path = proxy_path(pod, port, path),
                                .headers = headers,
                                .timeout = timeout,
                                .at_most = conduct_.longest_call,
                                .largest_reply = limits::pod_reply,
                                .is_for_pod = true});
}

Response Client::download(const api::Ref& pod, int port, const std::string& path, const Headers& headers,
                          const Download& download) {
  const bool tunnels = needs_tunnel(port);
  Request request = download_request(tunnels ? path : proxy_path(pod, port, path), headers, download);
  if (tunnels) request.tunnel = connect_to_port(pod, port, download.cancelled);
  return requester_->send_once(request);
}

std::unique_ptr<net::Stream> Client::connect_to_port(const api::Ref& pod, int port, std::function<bool()> cancelled) {
  constexpr Duration patience = std::chrono::seconds(20);
  const bool is_hurried = conduct_.longest_call > Duration::zero() && conduct_.longest_call < patience;
  Response response =
      requester_->send_once({.path = with_query(path_of(pod, "portforward"), {{"ports", std::to_string(port)}}),
                             .headers = {{"Connection", "Upgrade"},
                                         {"Upgrade", "websocket"},
                                         {"Sec-WebSocket-Version", "13"},
                                         {"Sec-WebSocket-Key", crypto::base64_encode(crypto::random_bytes(16))},
                                         {"Sec-WebSocket-Protocol", port_protocol}},
                             .at_most = is_hurried ? conduct_.longest_call : patience,
                             .cancelled = std::move(cancelled),
                             .upgrades = true});
  if (!response.stream) throw refusal_of(response, "get", pod, "portforward");
  if (response.header("sec-websocket-protocol") != port_protocol)
    throw Error(Fault::Refused, pod.str(),
                fmt::format("the API server did not agree to the port-forward protocol {}", port_protocol),
                "A gateway before the API server may allow only `kubectl port-forward`.");
  return std::make_unique<PortStream>(std::move(response.stream));
}

Response Client::call_pod(Request request, Effect effect) {
  request.at_most = conduct_.longest_call;
  request.largest_reply = limits::pod_reply;
  return requester_->send_once(request, effect == Effect::Writes ? conduct_ : Conduct());
}

HttpResult Client::call_route(const Dial& dial, Request request) {
  request.largest_reply = limits::route_reply;
  request.cancelled = interrupt::requested;
  HttpResult result = requester_->transport().send_elsewhere(dial, request);
  interrupt::check();
  return result;
}

bool Client::needs_tunnel(int port) const {
  return requester_->needs_tunnel(port);
}

void Client::note_needs_tunnel(int port) {
  requester_->note_needs_tunnel(port);
}

std::vector<Access> Client::rights_to_tunnel(const std::string& ns, const std::string& pod) {
  const std::string minor = json::text(get_path("/version").value_or(Json()), "minor");
  const auto number = text::to_integer(text::cut(minor, '+').first);
  std::vector<Access> rights{{"get", api::types::pod, ns, "portforward", pod}};
  if (!number || *number >= 35) rights.push_back({"create", api::types::pod, ns, "portforward", pod});
  return rights;
}

}  // namespace sparkops::kube
