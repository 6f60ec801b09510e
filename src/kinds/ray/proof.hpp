#pragma once

#include "kinds/ray/dashboard.hpp"

namespace sparkops::ray {

/// Submits a job that runs a task on each of the workers, or on the head if there are none, and deletes it once it has
/// ended. Throws Error where the head cannot be asked.
model::Proof prove_by_job(Dashboard dashboard, const model::ProofRequest& request);

/// Whether a listed job is one of these test jobs, which no rollout waits for.
bool is_proof(const Json& job);

}  // namespace sparkops::ray
