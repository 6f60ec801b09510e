#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sparkops/api/pod.hpp"

namespace sparkops::model {

struct Port {
  Port(int port_number = 0, bool speaks_tls = false) : number(port_number), tls(speaks_tls) {}

  int number;
  bool tls;  // Its certificate is not verified: it names no pod, and the API server vouches for the way there.
};

struct PodReply {
  enum class Outcome {
    Answered,  // In HTTP.
    Http2,     // With an HTTP/2 frame, as a gRPC server does.
    Dropped,   // The connection was accepted, and gave nothing that we know. A mesh proxy does that for any port.
    Closed,    // Connection refused.
    Blocked,   // Neither the pod proxy nor a tunnel gets there, or we may not use them.
  };
  Outcome outcome = Outcome::Blocked;
  int status = 0;
  std::string body;          // The answer's body, or why there is none.
  std::string location;      // Of a redirect.
  bool was_refused = false;  // With Blocked: refused by a closed port or a firewall, which look alike.
};

/// A GET to a server pod, for an answer that may be too large to hold.
struct PodRequest {
  int port = 0;
  std::string path;
  StringMap headers;
  /// An error that ends with this text means an empty answer, provided that the server answers the path `control`
  /// normally.
  std::string means_empty;
  std::string control;
};

/// Any request to a pod. It goes through a tunnel, which takes the right to port-forward.
struct PodCall {
  int port = 0;
  std::string method = "POST";
  std::string path;
  StringMap headers;
  std::string body;
  bool is_grpc = false;
  bool writes = false;
  Duration timeout = std::chrono::seconds(30);
};

struct CallReply {
  int status = 0;
  StringMap headers;  // And trailers.
  std::string body;
};

/// The questions that a kind may put to a running pod.
class PodAccess {
 public:
  virtual ~PodAccess() = default;

  /// A quick GET of "/", to see what listens at the port.
  PodReply knock(const api::Pod& pod, Port port) { return get(pod, port, "/", {}, std::chrono::seconds(3)); }
  /// A page that says whether the server is up. It is asked for again and again, so it is not waited for long.
  PodReply check(const api::Pod& pod, Port port, const std::string& path) {
    return get(pod, port, path, {}, std::chrono::seconds(10));
  }
  /// A page of the server's work. The timeout is long, because a busy server is slow to answer.
  PodReply list(const api::Pod& pod, Port port, const std::string& path, const StringMap& headers = {}) {
    return get(pod, port, path, headers, std::chrono::seconds(30));
  }

  /// Throws Error where there is no answer.
  virtual CallReply call(const api::Pod& pod, const PodCall& call) = 0;

  /// Empty when they cannot be read.
  virtual std::string logs(const api::Pod& pod, const std::string& container) = 0;
  virtual std::optional<std::string> secret(const std::string& ns, const std::string& name, const std::string& key) = 0;
  /// A short-lived token of the pod's own service account. The user's own is never shown to a pod. Throws Error.
  virtual std::string account_token(const api::Pod& pod) = 0;

 private:
  virtual PodReply get(const api::Pod& pod, Port port, const std::string& path, const StringMap& headers,
                       Duration timeout) = 0;
};

}  // namespace sparkops::model
