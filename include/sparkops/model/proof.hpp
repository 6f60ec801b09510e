#pragma once

#include <string>
#include <vector>

#include "sparkops/api/pod.hpp"

namespace sparkops::model {

/// Asks a server that serves for a small piece of real work.
struct ProofRequest {
  std::string id;                 // Stays the same while one proof is polled.
  std::vector<api::Pod> workers;  // Each is to run a task.
};

struct Proof {
  enum class Verdict {
    Pending,     // The words follow "waiting for".
    Unanswered,  // The server gave no answer this time.
    Passed,      // The words follow the server's name: "ran a query".
    Untried,     // The words say why. There are none for a kind of server that has no proof.
    Failed,      // The work itself failed, as a client's would.
  };
  Verdict verdict = Verdict::Untried;
  std::string words;
};

}  // namespace sparkops::model
