#pragma once

#include "rollout/health/monitor.hpp"

namespace sparkops::rollout {

/// A controller's new server must answer and do a piece of work before an old one is let go.
class SuccessorProof {
 public:
  SuccessorProof(Run& run, Monitor& monitor) : run_(run), monitor_(monitor) {}

  /// Throws Broken if the work fails.
  Pending await(const api::Pod& successor);

 private:
  Run& run_;
  Monitor& monitor_;
  std::map<std::string, Prover> provers_;  // By uid.
  std::set<std::string> proven_;           // By uid.
};

}  // namespace sparkops::rollout
