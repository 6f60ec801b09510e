#pragma once

#include "sparkops/judge/crd_schema.hpp"
#include "sparkops/kube/client.hpp"

namespace sparkops::cluster {

/// From the cluster's OpenAPI document, which every user may read.
judge::CrdSchema published_schema(kube::Client& client, const api::Type& type);

}  // namespace sparkops::cluster
