#pragma once

#include "sparkops/model/kind.hpp"

namespace sparkops::rayjob {

struct Status {
  std::string deployment;  // KubeRay's view: jobDeploymentStatus.
  std::string job;         // Ray's: jobStatus.
  std::string job_id;
  std::string cluster;
  std::string cause;
  int attempts_ended = 0;

  [[nodiscard]] bool has_ended() const;
  /// Ray has been given the job.
  [[nodiscard]] bool is_submitted() const { return !job.empty() && !job_id.empty(); }
};

Status decode_status(const api::Object& resource);
/// It has succeeded only where both views say so.
model::Lifecycle lifecycle_of(const Status& status);

}  // namespace sparkops::rayjob
