#pragma once

#include <span>

#include "sparkops/judge/reconcile.hpp"

/// Extra reads for the drift verdicts that need them. They store nothing, and a forbidden one only leaves a doubt.
namespace sparkops::cluster {

/// Creates the pod as a dry run. Returns it as admission left it, or throws.
api::Pod admit(kube::Client& client, Json pod);

/// `reconcile`, after a dry run of each pod whose differences may be admission's. The answers stay in the resource.
judge::Reconciliation examine(kube::Client& client, judge::Resource& resource, const judge::PlanOptions& options = {});

enum class References { All, WhereFollowed };
/// Fills in Snapshot::references, with no Secret's value.
void read_references(kube::Client& client, std::span<judge::Resource> resources, References which);

}  // namespace sparkops::cluster
