#include "sparkops/cluster/pod_proxy.hpp"

#include <algorithm>

#include "sparkops/base/crypto.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::cluster {
namespace {

using Outcome = model::PodReply::Outcome;

/// Only the API server's words tell what it met at a pod's port.
Outcome outcome_of(std::string_view message, int port) {
  // With another port in it, the refusal is that of a tunnel on the way.
  if (text::contains(message, "connection refused"))
    return text::contains(message, ":" + std::to_string(port) + ":") ? Outcome::Closed : Outcome::Blocked;
  // Go quotes what it got, or the piece between two bytes that read as spaces. These are the type, flags and stream of
  // the frames that a server opens with: SETTINGS, WINDOW_UPDATE and GOAWAY.
  if (text::contains(message, "malformed HTTP") &&
      text::contains_any(message,
                         {R"(\x04\x00\x00\x00\x00\x00)", R"(\b\x00\x00\x00\x00\x00)", R"(\a\x00\x00\x00\x00\x00)"}))
    return Outcome::Http2;
  const bool connected =
      text::contains_any(message, {"malformed HTTP", "connection reset", "EOF", "transport connection broken",
                                   "server closed idle connection", "readLoopPeekFailLocked"});
  return connected ? Outcome::Dropped : Outcome::Blocked;
}

}  // namespace

model::PodReply PodProxy::get(const api::Pod& pod, int port, const std::string& path, const StringMap& headers,
                              Duration timeout) {
  return fetch(pod, "", port, path, headers, timeout);
}

model::PodReply PodProxy::check_over_tls(const api::Pod& pod, int port, const std::string& path) {
  return fetch(pod, "https:", port, path, {}, std::chrono::seconds(10));
}

model::PodReply PodProxy::fetch(const api::Pod& pod, const std::string& scheme, int port, const std::string& path,
                                const StringMap& headers, Duration timeout) {
  if (pod.ip.empty()) return {.outcome = Outcome::Closed, .body = "the pod has no address yet"};
  kube::Response response;
  try {
    response = client_.proxy({api::types::pod, pod.meta.ns, scheme + pod.meta.name}, port, path,
                             {headers.begin(), headers.end()}, timeout);
  } catch (const Error& error) {
    if (!error.is_passing()) throw;
    blocked_ = true;
    return {.outcome = Outcome::Blocked, .body = error.cause()};
  }
  const Json status = response.status >= 400 ? json::parse_or_null(response.body) : Json();
  if (json::text(status, "kind") != "Status")
    return {Outcome::Answered, response.status, std::move(response.body), response.header("location")};

  const std::string message = json::text(status, "message");
  const bool is_gone = response.status == 404 && json::text(status, "details.kind") == "pods";
  const Outcome outcome = is_gone ? Outcome::Closed : outcome_of(message, port);
  blocked_ = blocked_ || outcome == Outcome::Blocked;
  return {.outcome = outcome, .body = message};
}

void PodProxy::download(const api::Pod& pod, const model::PodRequest& request, const kube::Download& download) {
  const kube::Response response =
      client_.proxy(pod.ref(), request.port, request.path, {request.headers.begin(), request.headers.end()}, download);
  if (response.status == 200 || (!request.means_empty.empty() && response.body.ends_with(request.means_empty))) return;
  const std::string message = json::text(json::parse_or_null(response.body), "message");
  throw Error(
      response.status > 500 ? Fault::Unavailable : Fault::Failed, pod.ref().str(),
      fmt::format("it answered {}: {}", response.status, message.empty() ? response.body.substr(0, 200) : message));
}

model::CallReply PodProxy::call(const api::Pod& pod, const model::PodCall& call) {
  kube::Response response = client_.call_pod(pod.ref(), call.port,
                                             {.method = call.method,
                                              .path = call.path,
                                              .headers = {call.headers.begin(), call.headers.end()},
                                              .body = call.body,
                                              .timeout = call.timeout,
                                              .is_grpc = call.is_grpc},
                                             call.writes ? kube::Effect::Writes : kube::Effect::Reads);
  return {response.status, {response.headers.begin(), response.headers.end()}, std::move(response.body)};
}

std::string PodProxy::logs(const api::Pod& pod, const std::string& container) {
  try {
    return client_.logs(pod.ref(), {.container = container});
  } catch (const Error& error) {
    if (error.fault() == Fault::Interrupted) throw;
    return {};
  }
}

std::optional<std::string> PodProxy::secret(const std::string& ns, const std::string& name, const std::string& key) {
  const auto secret = client_.get({api::types::secret, ns, name});
  return secret ? crypto::base64_decode(json::text(json::member(json::at(secret->body, "data"), key))) : std::nullopt;
}

bool is_up(const judge::Reconciliation& pass, const api::Pod& server) {
  const std::string name = json::text(server.container(pass.desired.pods.front().container), "name");
  const auto container = std::ranges::find(server.containers, name, &api::ContainerStatus::name);
  return container == server.containers.end() ? server.phase != api::PodPhase::Pending
                                              : container->phase == api::ContainerPhase::Running;
}

model::Work work_on(kube::Client& client, const judge::Reconciliation& pass, const api::Pod& server,
                    const model::Waiver& waiver) {
  if (!is_up(pass, server)) return {model::Work::State::None, {}, "its container is not running"};
  PodProxy access(client);
  return pass.workload->running_work(access, server, waiver);
}

}  // namespace sparkops::cluster
