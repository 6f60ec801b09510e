#pragma once

#include "sparkops/logs/logs.hpp"

namespace sparkops::logs {

inline constexpr Duration longest_download = std::chrono::hours(1);

/// Throws Fault::Usage where the options name pods that the resource cannot have.
void check_choice(const judge::Reconciliation& reconciliation, const Options& options);
/// The server's first, and older pods before newer.
std::vector<Source> sources_in(const judge::Reconciliation& reconciliation, const Options& options);
/// Whether its job has ended, so that no new pod will come.
bool is_over(const judge::Reconciliation& reconciliation);
/// The error for a resource that has no pod to read, with the reason.
Error no_pods(const judge::Reconciliation& reconciliation);

}  // namespace sparkops::logs
