#pragma once

#include <string>

#include "sparkops/api/object.hpp"

/// How Kueue marks what it manages.
namespace sparkops::model::kueue {

inline const std::string prefix = "kueue.x-k8s.io/";
inline const std::string queue_label = prefix + "queue-name";
inline const std::string job_label = prefix + "job-uid";  // On its Workloads.
inline const std::string admission_gate = prefix + "admission";
inline const std::string elastic_gate = prefix + "elastic-job";

inline bool manages(const api::Metadata& object) {
  return object.labels.contains(queue_label);
}

}  // namespace sparkops::model::kueue
