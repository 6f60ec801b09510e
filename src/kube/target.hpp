#pragma once

#include "kube/kubeconfig.hpp"
#include "sparkops/kube/connect.hpp"
#include "sparkops/kube/http.hpp"

namespace sparkops::kube {

/// The cluster, user and namespace that the kubeconfig, the flags and the environment select, with their files read.
struct Target {
  std::string context;
  std::string ns;
  Url url;
  ClusterEntry cluster;
  UserEntry user;
  Duration timeout{};
};

/// Throws Fault::Input for whatever kubectl refuses.
Target resolve_target(const Kubeconfig& config, const ConnectionFlags& flags);

}  // namespace sparkops::kube
