#pragma once

#include "sparkops/model/pod_access.hpp"

namespace sparkops::ray {

/// The token that Ray finds in that container: in its variables, or in a file from a Secret. Throws Error where a
/// Secret cannot be read. `key_suffix` is added to its key there.
std::optional<std::string> find_token(model::PodAccess& access, const api::Pod& pod, const Json& container,
                                      const std::string& key_suffix);

}  // namespace sparkops::ray
