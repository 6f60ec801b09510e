#pragma once

#include "sparkops/model/pod_access.hpp"

namespace sparkops::ray {

/// The token that Ray finds in that container: in its variables, in a file from a Secret, or its service
/// account's. Throws Error where that cannot be read. `key_suffix` is added to its key there.
std::optional<std::string> find_token(model::PodAccess& access, const api::Pod& pod, const Json& container,
                                      const std::string& key_suffix);

}  // namespace sparkops::ray
