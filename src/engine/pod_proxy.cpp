#include "sparkops/engine/pod_proxy.hpp"

#include "sparkops/base/crypto.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::engine {

model::PodReply PodProxy::get(const api::Pod& pod, int port, const std::string& path, const StringMap& headers) {
  using Outcome = model::PodReply::Outcome;
  if (pod.ip.empty()) return {.outcome = Outcome::Closed, .body = "the pod has no address yet"};
  kube::Response response;
  try {
    response = client_.proxy(pod.ref(), port, path, {headers.begin(), headers.end()},
                             std::chrono::seconds(path == "/" ? 3 : 10));
  } catch (const Error& error) {
    if (error.fault() != Fault::Unreachable) throw;
    blocked_ = true;
    return {.outcome = Outcome::Blocked, .body = error.cause()};
  }
  const Json status = response.status >= 400 ? json::parse_or_null(response.body) : Json();
  if (json::text(status, "kind") != "Status") return {Outcome::Answered, response.status, std::move(response.body)};

  // The API server's own words on what it met.
  const std::string message = json::text(status, "message");
  if (response.status == 404 || text::contains(message, "connection refused"))
    return {.outcome = Outcome::Closed, .body = message};
  const bool connected =
      text::contains_any(message, {"malformed HTTP", "connection reset", "EOF", "transport connection broken",
                                   "server closed idle connection", "readLoopPeekFailLocked"});
  blocked_ = blocked_ || !connected;
  return {.outcome = connected ? Outcome::NotHttp : Outcome::Blocked, .body = message};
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

}  // namespace sparkops::engine
