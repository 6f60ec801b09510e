#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sparkops/base/json.hpp"

namespace sparkops::kube {

/// A setting that a kubeconfig gives as a file or as data, such as a certificate.
struct Material {
  std::string file;
  std::string data;

  [[nodiscard]] bool given() const { return !file.empty() || !data.empty(); }
};

struct ClusterEntry {
  std::string server;
  Material authority;
  bool insecure = false;
  std::string tls_server_name;
  std::string proxy_url;
  bool disable_compression = false;
  Json exec_config;
};

struct ExecEntry {
  std::string api_version;
  std::string command;
  std::vector<std::string> args;
  StringMap env;
  std::string install_hint;
  std::string interactive_mode;
  bool provide_cluster_info = false;
};

struct Impersonation {
  std::string user;
  std::string uid;
  std::vector<std::string> groups;
  std::map<std::string, std::vector<std::string>> extras;
};

struct UserEntry {
  std::string name;
  std::string source;  // The file, which an oidc refresh writes back to.
  Material certificate;
  Material key;
  std::string token;
  std::string token_file;
  std::string username;
  std::string password;
  Impersonation as;
  std::optional<ExecEntry> exec;
  std::string provider;
  StringMap provider_config;
};

struct ContextEntry {
  std::string cluster;
  std::string user;
  std::string ns;
};

struct Kubeconfig {
  std::string current_context;
  std::map<std::string, ClusterEntry> clusters;
  std::map<std::string, UserEntry> users;
  std::map<std::string, ContextEntry> contexts;
};

/// Paths in it are made relative to `path`. Throws Fault::Input.
Kubeconfig parse_kubeconfig(std::string_view bytes, const std::string& path);
/// The named file, or else the files in KUBECONFIG, or else the one in the home folder.
Kubeconfig load_kubeconfig(const std::string& explicit_path);

}  // namespace sparkops::kube
