#pragma once

#include "kinds/ray/spec.hpp"

namespace sparkops::ray {

model::Trials plan_trials(const Spec& spec, const model::Snapshot& snapshot, const model::Desired& desired,
                          const std::set<std::string>& changing);
/// Ray turns away a worker whose Ray or Python version is not the head's.
std::optional<model::Refusal> compare_versions(const Spec& spec, const model::Snapshot& snapshot,
                                               const std::vector<model::ImageReport>& reports);

}  // namespace sparkops::ray
