#pragma once

#include "sparkops/drift/compare.hpp"

namespace sparkops::drift {

/// Compares a pod's spec with the wanted one, which is given as its meaning_of.
model::Differences compare_spec(const Json& wanted, const api::UnpackedPod& unpacked, const Creator& creator);

/// The difference for a field that the creator sent, and that the spec does not ask for.
model::Difference extra_difference(Extra extra, const std::string& path, const Json& live);

inline constexpr const char* not_sent = "the pod was created without it";
inline constexpr const char* may_be_admission = "a webhook may have changed it when the pod was created";

}  // namespace sparkops::drift
