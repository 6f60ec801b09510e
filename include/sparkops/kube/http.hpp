#pragma once

#include <memory>
#include <optional>
#include <string>

#include "sparkops/kube/transport.hpp"

namespace sparkops::kube {

struct Url {
  std::string scheme;
  std::string host;  // An IPv6 address keeps its brackets.
  int port = 0;
  std::string authority;  // Host and port as they were written.
  std::string path;       // With no slash at its end.

  static std::optional<Url> parse(const std::string& text);
  [[nodiscard]] bool is_loopback() const;
};

/// PEM text throughout.
struct Tls {
  std::string authorities;  // In place of the system's, unless `add_to_system` is set.
  bool add_to_system = false;
  bool insecure = false;
  std::string certificate;
  std::string key;
};

/// How to reach a server.
struct Dial {
  std::string origin;   // "https://host:port". The certificate must have this name.
  std::string address;  // "host:port" to connect to in its place.
  std::string proxy;    // Empty is none, whatever the environment says.
  Tls tls;
  bool compress = false;
  bool http2_only = false;  // For gRPC, with or without TLS.
};

enum class HttpFailure {
  None,
  Dns,
  Connect,
  Proxy,
  UntrustedCertificate,
  WrongCertificate,
  Handshake,
  Timeout,
  Cancelled,
  Broken
};

struct HttpResult {
  Response response;  // Trailers are among the headers.
  HttpFailure failure = HttpFailure::None;
  std::string detail;
};

/// The only way to libcurl. Calls from any thread share its connections.
class Http {
 public:
  Http();
  ~Http();

  HttpResult send(const Dial& dial, const Request& request);

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

/// The proxy that Go programs such as kubectl take from the environment for this URL, or nothing.
std::string proxy_from_environment(const Url& url);

}  // namespace sparkops::kube
