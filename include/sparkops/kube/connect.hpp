#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sparkops/base/console.hpp"
#include "sparkops/kube/client.hpp"

namespace sparkops::kube {

/// kubectl's connection flags. An empty string was not given.
struct ConnectionFlags {
  std::string kubeconfig;
  std::string context;
  std::string cluster;
  std::string user;
  std::string ns;
  std::string server;
  std::string token;
  std::string as;
  std::vector<std::string> as_groups;
  std::string as_uid;
  std::vector<std::string> as_user_extras;
  std::string certificate_authority;
  std::string client_certificate;
  std::string client_key;
  std::optional<bool> insecure_skip_tls_verify;
  std::string tls_server_name;
  std::string request_timeout;
  bool disable_compression = false;
  int verbosity = 0;  // Above zero, requests are logged.
};

struct Connection {
  std::unique_ptr<Client> client;
  std::string server;
  std::string context;
  std::string ns;
};

/// Reads the kubeconfig and the environment as kubectl does. Sends nothing yet. Server warnings go to `console`.
Connection connect(const ConnectionFlags& flags, const Console& console);

/// For completion.
std::vector<std::string> context_names(const ConnectionFlags& flags);

}  // namespace sparkops::kube
