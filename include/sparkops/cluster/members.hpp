#pragma once

#include <span>

#include "sparkops/judge/resource.hpp"
#include "sparkops/kube/client.hpp"

namespace sparkops::cluster {

/// The pods and children that only the resource itself leads to, so that they take a second round of requests.

/// Adds them to each snapshot.
void read_members(kube::Client& client, std::span<judge::Resource> resources);
/// Only the children.
void read_children(kube::Client& client, std::span<judge::Resource> resources);

}  // namespace sparkops::cluster
