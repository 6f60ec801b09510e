#pragma once

#include "kinds/ray/spec.hpp"

/// What depends on the release of KubeRay or of Ray.
namespace sparkops::ray {

using Release = std::array<int, 3>;

/// The release of KubeRay that made the head. Empty where no head shows it.
std::optional<Release> kuberay_release(const model::Snapshot& snapshot);

/// Whether the pods' creator is known to set RAY_AUTH_MODE=disabled where the spec asks for no login.
bool creator_turns_login_off(const model::Snapshot& snapshot);

/// From 2.61 Ray has its token login on unless it is turned off, and a head with no token exits.
std::optional<model::Refusal> refuse_release(const Spec& spec, const model::Snapshot& snapshot,
                                             std::optional<Release> ray);

}  // namespace sparkops::ray
