#pragma once

#include "sparkops/cluster/observe.hpp"

namespace sparkops::rollout {

/// Writes the resource's pending spec and annotations, field by field, or creates it. Throws Fault::Conflict if the
/// resource has changed since it was read.
api::Object store_resource(kube::Client& client, const judge::Resource& resource, bool dry_run,
                           const std::optional<model::Brake>& brake = {});

/// Writes the spec and annotations in which `wanted` differs from `stored`, as judge::suspend_manager.
api::Object store_suspension(kube::Client& client, const api::Object& stored, const api::Object& wanted, bool dry_run);

}  // namespace sparkops::rollout
