#pragma once

#include "sparkops/cluster/events.hpp"
#include "sparkops/judge/state.hpp"

namespace sparkops::cluster {

/// What is behind a standing that is not well, and what to do next.
struct Diagnosis {
  std::string hint;
  std::string next;  // A command.
  std::optional<judge::Event> event;
  std::vector<std::string> log;
  std::vector<std::string> unread;  // Why the Event or the log is missing, where it is not simply absent.
};

/// Pure: the hint and the command.
Diagnosis advise(const judge::Reconciliation& reconciliation, const judge::Standing& standing);
/// With the Event and the log lines.
Diagnosis diagnose(kube::Client& client, const judge::Reconciliation& reconciliation, const judge::Standing& standing);

}  // namespace sparkops::cluster
