#pragma once

#include <mutex>
#include <optional>
#include <string>

#include "kube/target.hpp"

namespace sparkops::kube {

struct Credential {
  std::string authorization;  // The header's value.
  std::string certificate;
  std::string key;
  std::optional<Time> expires;
};

Credential run_exec_plugin(const ExecEntry& exec, const ClusterEntry& cluster);
/// Refreshes the tokens when they are about to expire, and writes them back to the user's kubeconfig.
Credential oidc_credential(UserEntry& user, Http& http);

/// A user's credential, fetched when first needed and again when it expires.
class Credentials {
 public:
  Credentials(Target& target, Http& http) : target_(target), http_(http) {}

  Credential current();
  /// Call it when the API server has rejected the credential, so that the next request fetches a new one.
  void forget();

 private:
  Credential fetch();

  Target& target_;
  Http& http_;
  std::mutex mutex_;
  std::optional<Credential> cached_;
  std::exception_ptr failure_;
  Time failed_;
};

}  // namespace sparkops::kube
