#pragma once

#include "sparkops/judge/state.hpp"
#include "sparkops/judge/trouble.hpp"

/// What to tell the user about a resource that is not well.
namespace sparkops::judge {

struct Advice {
  std::string hint;
  std::string next;  // The command to run.
};

Advice advise(const Reconciliation& reconciliation, const Standing& standing);

/// The advice, with the evidence that only the cluster has. `inspect::diagnose` collects it.
struct Diagnosis {
  Advice advice;
  std::optional<Event> event;
  std::vector<std::string> log;
  std::vector<std::string> unread;  // Why the Event or the log could not be read.
};

/// The pod that a Standing names. Its pointers are null where the Standing names none.
struct BlamedPod {
  const JudgedSet* set = nullptr;
  const JudgedPod* judged = nullptr;
  std::optional<Trouble> trouble;
  std::string main_container;
  const api::ContainerStatus* container = nullptr;  // The one whose log may tell more. Null where none has run.
};

BlamedPod blamed_pod(const Reconciliation& reconciliation, const Standing& standing);

}  // namespace sparkops::judge
