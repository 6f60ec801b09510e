#pragma once

#include "sparkops/engine/state.hpp"
#include "sparkops/engine/trouble.hpp"

namespace sparkops::engine {

/// What is behind a standing that is not well, and what to do next.
struct Diagnosis {
  std::string hint;
  std::string next;  // A command.
  std::optional<Event> event;
  std::vector<std::string> log;
  std::vector<std::string> unread;  // Why the Event or the log is missing, where it is not simply absent.
};

/// Pure: the hint and the command.
Diagnosis advise(const Reconciliation& pass, const Standing& standing);
/// With the Event and the log lines.
Diagnosis diagnose(kube::Client& client, const Reconciliation& pass, const Standing& standing);

}  // namespace sparkops::engine
