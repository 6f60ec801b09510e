#pragma once

#include <memory>
#include <string>

#include "sparkops/kube/transport.hpp"
#include "sparkops/kube/url.hpp"

namespace sparkops::kube {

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
  TooLarge,
  Broken
};

struct HttpResult {
  Response response;  // Trailers are among the headers.
  HttpFailure failure = HttpFailure::None;
  std::string detail;
};

class TransferLoop;

/// The only way to libcurl. Calls from any thread share its connections.
class Http {
 public:
  Http();
  ~Http();

  HttpResult send(const Dial& dial, const Request& request);

 private:
  std::unique_ptr<TransferLoop> loop_;
};

}  // namespace sparkops::kube
