#pragma once

#include <string>
#include <string_view>

#include "sparkops/base/json.hpp"

namespace sparkops::api {

inline constexpr std::size_t longest_label_value = 63;

/// Lower-case letters, digits and inner dashes, up to 63 of them.
bool is_dns_label(std::string_view name);
/// A DNS label with a letter first, as RFC 1035 has it.
bool is_service_name(std::string_view name);
/// DNS labels joined by dots, up to 253 characters.
bool is_dns_name(std::string_view name);
/// The key of a label or an annotation.
bool is_qualified_name(std::string_view key);

/// `name` made fit for a Service or a label value. One that had to change ends in a hash of the original.
std::string fitted_name(std::string_view name, std::size_t longest = longest_label_value);

/// A label selector object: matchLabels and matchExpressions. Null selects nothing, and {} everything.
bool selects(const Json& selector, const StringMap& labels);

/// As kubectl's -l takes it.
bool is_label_selector(std::string_view text);
/// "a=1,b=2"
std::string label_selector(const StringMap& labels);

/// Our own labels and annotations.
namespace keys {
inline constexpr const char* prefix = "kubectl-sparkops/";
inline constexpr const char* managed_by = "app.kubernetes.io/managed-by";
inline constexpr const char* expose = "kubectl-sparkops/expose";          // On a resource: the route config.
inline constexpr const char* set_aside = "kubectl-sparkops/spec-fields";  // On a resource: what its CRD cannot hold.
inline constexpr const char* stamp = "kubectl-sparkops/revision";         // On a pod: what it was made from.
inline constexpr const char* restart = "kubectl-sparkops/restart";        // On a pod: a restart was asked for.
inline constexpr const char* trial = "kubectl-sparkops/trial";            // On a trial's Job and pod.
inline constexpr const char* endpoint = "kubectl-sparkops/endpoint";      // On the objects of a route.
inline constexpr const char* sources = "kubectl-sparkops/sources";  // On a route's objects: where its config came from.
inline constexpr const char* controller = "kubectl-sparkops/controller";  // On a route's objects: the profile used.
/// On a Deployment or a StatefulSet, by its owner: "true" lets a run write to it without naming it.
inline constexpr const char* managed = "kubectl-sparkops/managed";
/// In the pod template of a token login. No route uses it, but stored specs have it, so dropping it would restart pods.
inline constexpr const char* login = "kubectl-sparkops/login";
/// On a pod, followed by a port: we have seen that this very pod has a login there.
inline constexpr const char* login_on = "kubectl-sparkops/login-on-";
/// On the Service of a route with an external login: "due" or "passed", and the route's fingerprint.
inline constexpr const char* login_proof = "kubectl-sparkops/login-proof";
/// On a token's Secret: the uid of the server that ran when it was last rotated.
inline constexpr const char* rotated_under = "kubectl-sparkops/rotated-under";
inline constexpr const char* stand_in = "kubectl-sparkops/stand-in";    // On a stand-in's pods: "server" or "executor".
inline constexpr const char* serves = "kubectl-sparkops/serves";        // On a stand-in: clients are to go to it.
inline constexpr const char* made_from = "kubectl-sparkops/made-from";  // On a stand-in: its spec's fingerprint.
inline constexpr const char* superseded = "kubectl-sparkops/superseded";  // On a worker: the group that it has left.
/// On a resource: the old server's ReplicaSet or RayCluster, which its controller is kept from deleting.
inline constexpr const char* held = "kubectl-sparkops/held";
/// On a resource: a rollout has stopped its controller by a field of the spec, and how to undo that.
inline constexpr const char* brake = "kubectl-sparkops/brake";
/// On a Service: a rollout has paused it, and where its ports led before.
inline constexpr const char* paused = "kubectl-sparkops/paused";
/// On a resource: who suspended it and when, and what its field held before.
inline constexpr const char* suspended = "kubectl-sparkops/suspended";
/// On a resource, by its owner: only a `suspend` that names it, and has no --idle-for, stops it.
inline constexpr const char* keep_running = "kubectl-sparkops/keep-running";
inline constexpr const char* window =
    "kubectl-sparkops/window";  // On a resource, by its owner: its maintenance window.
/// On a resource: a drain has begun to move its pods, and has not finished.
inline constexpr const char* moving = "kubectl-sparkops/moving";
inline constexpr const char* budget = "kubectl-sparkops/budget";  // On a PodDisruptionBudget of ours.
/// On the cluster's defaults: the keys that the Helm chart sets, with commas between.
inline constexpr const char* chart_keys = "kubectl-sparkops/chart-keys";
/// On a resource: the applications that go with a server which a rollout replaces.
inline constexpr const char* lost_applications = "kubectl-sparkops/lost-applications";
}  // namespace keys

}  // namespace sparkops::api
