#pragma once

#include "kinds/connect/spec.hpp"

namespace sparkops::connect {

model::Assessment assess(const Spec& spec, const model::Snapshot& snapshot, const model::Desired& desired);

}  // namespace sparkops::connect
