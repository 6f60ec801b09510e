#include "inspect/ways_to_pod.hpp"

#include "sparkops/base/format.hpp"
#include "sparkops/base/protobuf.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::inspect {
namespace {

using model::PodReply;
using Outcome = PodReply::Outcome;

constexpr Duration patience_with_proxy = std::chrono::seconds(3);

/// The pod proxy reports what happened at a pod's port only in the text of its error.
Outcome outcome_of(std::string_view message, int port) {
  // If the message names another port, then a tunnel on the way refused, and not the pod.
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

bool gets_through(const PodReply& reply) {
  return reply.outcome == Outcome::Answered || reply.outcome == Outcome::Http2;
}

PodReply answer_in(kube::Response response) {
  return {Outcome::Answered, response.status, std::move(response.body), response.header("location")};
}

/// Sends one GET by the pod proxy, by a tunnel, or by both.
class Approach {
 public:
  Approach(kube::Client& client, const PodGet& get) : client_(client), get_(get) {}

  PodReply reply() {
    if (!client_.needs_tunnel(get_.port.number) && gets_through(by_proxy(get_.path, patience_with_proxy)))
      return *proxied_;
    std::optional<PodReply> tunnelled = by_tunnel();
    if (tunnelled && gets_through(*tunnelled)) {
      client_.note_needs_tunnel(get_.port.number);
      return std::move(*tunnelled);
    }
    // A tunnel reaches only the pod's loopback, and a Ready pod may listen only on its IP, so the proxy is asked too.
    if (tunnelled && (tunnelled->outcome != Outcome::Closed || !get_.pod.ready))
      return proxied_ && proxied_->outcome == Outcome::Dropped ? *proxied_ : *tunnelled;
    if (!proxied_) by_proxy(get_.path, patience_with_proxy);
    if (is_only_slow()) by_proxy(get_.path, get_.timeout);
    if (gets_through(*proxied_) || proxied_->outcome == Outcome::Dropped) return *proxied_;
    // A firewall that rejects sounds like a port that is closed, and only a tunnel tells the two apart.
    const bool is_vouched_for = get_.pod.ready && text::contains(get_.pod.spec.text(), "readinessProbe");
    if (proxied_->outcome == Outcome::Closed && (tunnelled || !is_vouched_for)) return *proxied_;
    return {.outcome = Outcome::Blocked,
            .body = proxied_->body + "; " + (tunnelled ? "nothing listens on the pod's loopback" : no_tunnel_),
            .was_refused = proxied_->outcome == Outcome::Closed};
  }

 private:
  [[nodiscard]] Time now() const { return client_.runtime().now(); }

  const PodReply& by_proxy(const std::string& path, Duration patience) {
    const Duration timeout = std::min(patience, get_.timeout);
    const api::Ref pod{api::types::pod, get_.pod.meta.ns, (get_.port.tls ? "https:" : "") + get_.pod.meta.name};
    const Time start = now();
    is_silent_ = false;
    kube::Response response;
    try {
      // A --request-timeout must not stretch the short wait.
      kube::Client client = patience == patience_with_proxy ? client_.with({.longest_call = timeout}) : client_;
      response = client.proxy(pod, get_.port.number, path, get_.headers, timeout);
    } catch (const Error& error) {
      if (!error.is_transient()) throw;
      is_silent_ = now() - start >= std::min(timeout, patience_with_proxy) * 9 / 10;
      const std::string silence = fmt::format(
          "port {} gives the API server no answer, as where a firewall or a NetworkPolicy drops it", get_.port.number);
      return proxied_.emplace(PodReply{.outcome = Outcome::Blocked, .body = is_silent_ ? silence : error.cause()});
    }
    const Json status = response.status >= 400 ? json::parse_or_null(response.body) : Json();
    if (json::text(status, "kind") != "Status") return proxied_.emplace(answer_in(std::move(response)));
    const std::string message = json::text(status, "message");
    const bool is_gone = response.status == 404 && json::text(status, "details.kind") == "pods";
    return proxied_.emplace(
        PodReply{.outcome = is_gone ? Outcome::Closed : outcome_of(message, get_.port.number), .body = message});
  }

  /// Whether the proxy timed out on a slow page. The server then still answers for "/".
  bool is_only_slow() {
    constexpr std::chrono::seconds time_for_first_page(7);
    return is_silent_ && get_.timeout > patience_with_proxy && gets_through(by_proxy("/", time_for_first_page));
  }

  /// Returns nothing where no tunnel can be opened.
  std::optional<PodReply> send_in_tunnel(kube::Request request) {
    const Time start = now();
    request.timeout = get_.timeout;
    request.is_tls = get_.port.tls;
    try {
      request.tunnel = client_.connect_to_port(get_.pod.ref(), get_.port.number, nullptr);
      return answer_in(client_.call_pod(request, kube::Effect::Reads));
    } catch (const Error& error) {
      if (error.fault() == Fault::Interrupted || error.fault() == Fault::TooLarge) throw;
      if (error.fault() == Fault::NotFound) return PodReply{.outcome = Outcome::Closed, .body = "connection refused"};
      if (request.tunnel)
        return PodReply{.outcome = now() - start >= patience_with_proxy * 9 / 10 ? Outcome::Blocked : Outcome::Dropped,
                        .body = error.cause()};
      no_tunnel_ = error.fault() == Fault::Forbidden
                       ? "a tunnel would get past that, and takes the right to get and create pods/portforward"
                       : "there is no tunnel either: " + error.cause();
      return std::nullopt;
    }
  }

  std::optional<PodReply> by_tunnel() {
    std::optional<PodReply> reply = send_in_tunnel({.path = get_.path, .headers = get_.headers});
    if (!reply || reply->outcome != Outcome::Dropped || get_.path != "/") return reply;
    // A gRPC server answers a health check with HTTP 200, whether or not it has the method.
    const std::optional<PodReply> greeting =
        send_in_tunnel({.method = "POST",
                        .path = "/grpc.health.v1.Health/Check",
                        .headers = {{"Content-Type", "application/grpc"}, {"TE", "trailers"}},
                        .body = protobuf::framed(""),
                        .is_grpc = true});
    return greeting && greeting->status == 200 ? PodReply{.outcome = Outcome::Http2} : reply;
  }

  kube::Client& client_;
  const PodGet& get_;
  std::optional<PodReply> proxied_;
  bool is_silent_ = false;  // The proxy's last attempt ran out of time.
  std::string no_tunnel_;
};

}  // namespace

PodReply get_by_any_way(kube::Client& client, const PodGet& get) {
  if (get.pod.ip.empty()) return {.outcome = Outcome::Closed, .body = "the pod has no address yet"};
  try {
    return Approach(client, get).reply();
  } catch (const Error& error) {
    if (error.fault() != Fault::TooLarge) throw;
    return {.outcome = Outcome::Blocked, .body = error.cause()};
  }
}

}  // namespace sparkops::inspect
