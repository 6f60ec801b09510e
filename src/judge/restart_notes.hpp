#pragma once

#include "sparkops/judge/reconcile.hpp"

namespace sparkops::judge {

/// Adds what the server's users notice when it is replaced: what ends, and whether new clients find no server.
void add_restart_notes(Reconciliation& reconciliation);

}  // namespace sparkops::judge
