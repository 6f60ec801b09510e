#pragma once

#include "kinds/connect/spec.hpp"

namespace sparkops::connect {

/// The live server and executors, held against the spec.
std::vector<model::PodSet> compare_pods(const Spec& spec, const model::Snapshot& snapshot,
                                        const model::Desired& desired);

/// How the executor template in the ConfigMap differs from the spec's. Its YAML varies between releases.
std::vector<model::Change> template_changes(const Spec& spec, const api::Object& config_map);

/// The server pod that is neither finished nor being deleted.
const api::Pod* active_server(const model::Snapshot& snapshot);

}  // namespace sparkops::connect
