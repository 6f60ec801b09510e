#pragma once

#include <span>

#include "sparkops/judge/resource.hpp"
#include "sparkops/kube/client.hpp"

namespace sparkops::cluster {

/// Adds to each snapshot the pods and children that have no label with the resource's name. They can be found only from
/// the resource itself, so they take a second round of requests.

/// Adds them to each snapshot.
void read_members(kube::Client& client, std::span<judge::Resource> resources);
/// Like `read_members`, without the pods.
void read_children(kube::Client& client, std::span<judge::Resource> resources);

}  // namespace sparkops::cluster
