#pragma once

#include "sparkops/kube/client.hpp"
#include "sparkops/model/pod_access.hpp"

namespace sparkops::inspect {

struct PodGet {
  const api::Pod& pod;
  model::Port port;
  std::string path;
  kube::Headers headers;
  Duration timeout;
};

/// Asks by the pod proxy, which a firewall may drop or reject, and then by a tunnel through the kubelet, which takes
/// a right of its own and reaches only what listens on the pod's loopback.
model::PodReply get_by_any_way(kube::Client& client, const PodGet& get);

}  // namespace sparkops::inspect
