#include "sparkops/inspect/pod_proxy.hpp"

#include <algorithm>

#include "inspect/ways_to_pod.hpp"
#include "sparkops/base/crypto.hpp"
#include "sparkops/base/format.hpp"

namespace sparkops::inspect {

model::PodReply PodProxy::get(const api::Pod& pod, model::Port port, const std::string& path, const StringMap& headers,
                              Duration timeout) {
  model::PodReply reply = get_by_any_way(client_, {pod, port, path, {headers.begin(), headers.end()}, timeout});
  blocked_ = blocked_ || reply.outcome == model::PodReply::Outcome::Blocked;
  return reply;
}

// The caller has already listed the files, so the client knows whether this port needs a tunnel.
void PodProxy::download(const api::Pod& pod, const model::PodRequest& request, const kube::Download& download) {
  const kube::Response response = client_.download(pod.ref(), request.port, request.path,
                                                   {request.headers.begin(), request.headers.end()}, download);
  if (response.status == 200) return;
  if (!request.means_empty.empty() && response.body.ends_with(request.means_empty)) {
    const model::PodReply control = list(pod, request.port, request.control, request.headers);
    if (control.outcome == model::PodReply::Outcome::Answered && !control.body.ends_with(request.means_empty)) return;
  }
  const std::string message = json::text(json::parse_or_null(response.body), "message");
  throw Error(
      response.status > 500 ? Fault::Unavailable : Fault::Failed, pod.ref().str(),
      fmt::format("it answered {}: {}", response.status, message.empty() ? response.body.substr(0, 200) : message));
}

model::CallReply PodProxy::call(const api::Pod& pod, const model::PodCall& call) {
  kube::Response response = client_.call_pod({.method = call.method,
                                              .path = call.path,
                                              .headers = {call.headers.begin(), call.headers.end()},
                                              .body = call.body,
                                              .timeout = call.timeout,
                                              .tunnel = client_.connect_to_port(pod.ref(), call.port, nullptr),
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

std::string PodProxy::account_token(const api::Pod& pod) {
  const std::string account = json::text(pod.spec.unpack(), "serviceAccountName");
  return client_.account_token({api::types::service_account, pod.meta.ns, account}, pod.meta);
}

bool is_up(const judge::Reconciliation& reconciliation, const api::Pod& server) {
  const std::string name = json::text(server.container(reconciliation.desired.server().container), "name");
  const auto container = std::ranges::find(server.containers, name, &api::ContainerStatus::name);
  return container == server.containers.end() ? server.phase != api::PodPhase::Pending
                                              : container->phase == api::ContainerPhase::Running;
}

model::Work work_on(kube::Client& client, const judge::Reconciliation& reconciliation, const api::Pod& server,
                    const model::Waiver& waiver) {
  if (!is_up(reconciliation, server)) return {model::Work::State::None, {}, "its container is not running"};
  PodProxy access(client);
  model::Work work = reconciliation.workload->running_work(access, server, waiver);
  if (waiver.idle_for > Duration::zero()) model::count_recent_use(*waiver.idle_for, work);
  return work;
}

}  // namespace sparkops::inspect
