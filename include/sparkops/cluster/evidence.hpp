#pragma once

#include <span>

#include "sparkops/judge/reconcile.hpp"

/// What is asked of the cluster only where a verdict needs it. None of it stores anything, or needs to be allowed.
namespace sparkops::cluster {

/// Has the API server judge a pod without storing it. Returns it as admitted, or throws.
api::Pod admit(kube::Client& client, Json pod);

/// `reconcile`, after a dry run of each pod whose differences may be admission's. The answers stay in the resource.
judge::Reconciliation examine(kube::Client& client, judge::Resource& resource, const judge::PlanOptions& options = {});

enum class References { All, WhereFollowed };
/// Fills in Snapshot::references, with no Secret's value.
void read_references(kube::Client& client, std::span<judge::Resource> resources, References which);

}  // namespace sparkops::cluster
