#pragma once

#include "rollout/machine/turn.hpp"

/// The applications that a new server will not have.
namespace sparkops::rollout {

/// Whether this run deploys them again: it was asked to, or finishes a run that was.
bool restores(Turn& turn);
/// Whether the present server lacks any, as far as the record goes.
bool has_losses(Turn& turn);

/// These are false while the old server is being asked, or the record written.
bool has_named_losses(Turn& turn);
bool has_recorded_losses(Turn& turn);

}  // namespace sparkops::rollout
