#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sparkops/base/net.hpp"
#include "sparkops/base/time.hpp"
#include "sparkops/kube/limits.hpp"

namespace sparkops::kube {

using Headers = std::vector<std::pair<std::string, std::string>>;

struct Request {
  std::string method = "GET";
  std::string path;  // With its query, already encoded.
  Headers headers;
  std::string body;
  Duration timeout{};  // The connection's timeout is used instead if this is zero, or shorter.
  Duration at_most{};  // Unless it is zero, no timeout is longer.
  std::size_t largest_reply = limits::api_reply;
  /// Takes a successful response's body as it arrives, in place of Response::body. False ends the request.
  std::function<bool(std::string_view)> on_data;
  /// Asked now and then. True ends the request.
  std::function<bool()> cancelled;
  bool is_for_pod = false;  // The API server only passes it on.
  bool upgrades = false;    // Its headers ask for another protocol.
  /// A tunnel to a pod. The request is then the pod's to answer, and carries no login of the cluster's.
  std::shared_ptr<net::Stream> tunnel;
  bool is_grpc = false;  // Only with `tunnel`.
  bool is_tls = false;   // Only with `tunnel`. The pod's certificate is not verified.
};

struct Response {
  int status = 0;
  Headers headers;  // Names in lower case.
  std::string body;
  std::shared_ptr<net::Stream> stream;  // After status 101: the connection.

  /// Empty when missing.
  [[nodiscard]] std::string header(std::string_view name) const;
  [[nodiscard]] std::optional<Time> date() const;
};

struct Dial;
struct HttpResult;

/// One attempt at one request to the API server, from any thread. Throws a transient Error when there is no answer.
class Transport {
 public:
  virtual ~Transport() = default;
  virtual Response send(const Request& request) = 0;
  /// To any other server, such as a route's. It carries no login of the cluster's.
  virtual HttpResult send_elsewhere(const Dial& dial, const Request& request);
};

}  // namespace sparkops::kube
