#pragma once

#include "sparkops/judge/reconcile.hpp"

/// How the Services and routes of a resource bear on a handover.
namespace sparkops::rollout {

bool selects(const api::Object& service, const StringMap& labels);
bool has_mesh_proxy(const api::Pod& pod);
/// Whether a route for the server's clients leads to the Service, or may do so unseen.
bool has_route(const judge::Reconciliation& reconciliation, const api::Object& service);
/// The Services that have a route or a mesh proxy in front, and whose selector takes that server.
std::vector<const api::Object*> routed_services(const judge::Reconciliation& reconciliation, const api::Pod& server);

/// The kind's stand-in, less the labels by which a Service of someone else's would send it a share of the calls.
Json stand_in_manifest(const judge::Reconciliation& reconciliation);

/// The Services that lead to the server, and that are not ours to switch.
std::vector<std::string> unswitched_services(const judge::Reconciliation& reconciliation);

/// Whether a route or a mesh proxy picks a pod for each call, so that a switch cuts running queries off.
bool is_behind_route(const judge::Reconciliation& reconciliation);

bool is_selected(const api::Pod& pod, const model::Snapshot& snapshot);

}  // namespace sparkops::rollout
