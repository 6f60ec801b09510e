#pragma once

#include "sparkops/kube/client.hpp"

namespace sparkops::inspect {

/// The name of a NetworkPolicy that selects a pod with one set of labels, and not one with the other. Empty where there
/// is none, or we may not list them.
std::string policy_that_tells_apart(kube::Client& client, const std::string& ns, const StringMap& one,
                                    const StringMap& other);

}  // namespace sparkops::inspect
