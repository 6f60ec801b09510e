#pragma once

#include <set>

#include "kinds/ray/spec.hpp"

/// What KubeRay 1.4 to 1.8 derive from a spec. What its own configuration adds is not here: only witnesses can tell
/// that.
namespace sparkops::ray {

/// The pod that it would send for a group. Where releases differ, it is the release that made `live`.
Json kuberays_pod(const Spec& spec, const Group& group, const api::UnpackedPod& live);

/// The paths that it fills for this spec with what only it knows, or with what is compared in another form.
std::set<std::string, std::less<>> kuberays_own_paths(const Spec& spec, const Group& group);

/// The service account of an autoscaling head.
std::string autoscaler_account(const Spec& spec);

/// Whether a Ray container shows that KubeRay 1.7 or later made it.
bool is_from_recent_kuberay(const Json& container);

/// Whether its default probes ask Ray's one health endpoint, which they do from KubeRay 1.6 and Ray 2.53.
bool has_unified_health_check(const Spec& spec);
/// What such a probe does. The older kind needs wget in the image.
Json kuberays_check(const Group& group, bool is_unified);

}  // namespace sparkops::ray
