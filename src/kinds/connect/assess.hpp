#pragma once

#include "kinds/connect/spec.hpp"
#include "sparkops/kinds/spark/releases.hpp"

namespace sparkops::connect {

/// Why the server's creator could not make a working server of that release.
std::optional<model::Refusal> refuse_release(const Spec& spec, const model::Snapshot& snapshot,
                                             std::optional<spark::Release> release);

model::Assessment assess(const Spec& spec, const model::Snapshot& snapshot, const model::Desired& desired);

}  // namespace sparkops::connect
