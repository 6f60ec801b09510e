#pragma once

#include "sparkops/judge/state.hpp"
#include "sparkops/kube/client.hpp"

namespace sparkops::inspect {

/// Asks a Ready server whether it answers on its port, and records that in `signs`.
void ask_server(kube::Client& client, const judge::Reconciliation& reconciliation, judge::Signs& signs);

/// Fills in the lost applications. It asks the server only where a rollout has recorded some.
void ask_about_losses(kube::Client& client, const judge::Reconciliation& reconciliation, judge::Signs& signs);

}  // namespace sparkops::inspect
