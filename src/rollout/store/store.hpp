#pragma once

#include "rollout/drain/farewell.hpp"

namespace sparkops::rollout {

/// Makes the Secret of a login that the new pods need, unless it exists or an operator makes it.
void ensure_login_token(Run& run);

/// The Store stage. It marks the old pods, begins the revision, and stores the spec, in that order, so that the next
/// run can finish whatever this one leaves. Returns the uids of the pods that it has marked for a restart.
std::set<std::string> store(Run& run, WorkCheck& work, Farewell& farewell);

}  // namespace sparkops::rollout
