#pragma once

#include "kinds/ray/spec.hpp"

namespace sparkops::ray {

std::vector<model::Endpoint> endpoints_of(const Spec& spec, const model::Snapshot& snapshot);

}  // namespace sparkops::ray
