#pragma once

#include "sparkops/cluster/observe.hpp"

namespace sparkops::rollout {

/// Writes the resource's pending spec and annotations, field by field, or creates it. Throws Fault::Conflict if the
/// resource has changed since it was read.
api::Object store_resource(kube::Client& client, const judge::Resource& resource, bool dry_run,
                           const std::optional<model::Brake>& brake = {});

/// The tool that will put its own spec back, such as "Argo CD", or nothing.
std::string reverting_tool(const api::Metadata& meta);

}  // namespace sparkops::rollout
