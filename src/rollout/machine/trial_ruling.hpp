#pragma once

#include "rollout/machine/turn.hpp"

/// What has come of the trial that runs.
namespace sparkops::rollout {

struct Ruling {
  enum class Kind {
    Open,
    Passed,
    NotTried,  // Something kept it from running, which says nothing about the spec.
    Failed,
  };
  Kind kind = Kind::Open;
  std::string cause;
  std::string hint;
};

/// Null until that Job has made its pod.
const api::Pod* pod_of_job(const Turn& turn, const std::string& job);
/// Why a Job that began then makes no pod, once that is clear: the API server's words, or that a queue holds it.
std::optional<Error> why_no_pod(Turn& turn, const std::string& job, Time began, Duration time_in_queue);
/// To follow a sentence. Nothing while it is being read.
std::optional<std::string> last_event(Turn& turn, const api::Pod& pod);

/// One turn at a server's trial, whose pod is there. It starts the workers, and asks for the proof.
Ruling rule_on_server(Turn& turn, const Trial& trial, phase::Try::Attempt& attempt, const api::Pod& server);

}  // namespace sparkops::rollout
