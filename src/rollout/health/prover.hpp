#pragma once

#include "rollout/health/diagnoser.hpp"

namespace sparkops::rollout {

/// Gives one server a small piece of work, since a server that answers may still be unable to do any.
class Prover {
 public:
  explicit Prover(Run& run) : run_(run), diagnoser_(run) {}

  /// Pending until there is a verdict, and never Unanswered: a server that stays silent is untried. `members` are the
  /// pods that could do the work: the executors, or one worker of each group.
  model::Proof prove(const api::Pod& server, const std::vector<const api::Pod*>& members);

 private:
  model::Proof ask(const api::Pod& server, const std::vector<const api::Pod*>& members);
  std::string lack_of_room(const std::vector<const api::Pod*>& members);

  Run& run_;
  Diagnoser diagnoser_;
  std::optional<Time> began_;
  std::optional<Time> silent_since_;
  Cached<model::Proof> proof_;
  Cached<bool> is_quota_full_;
};

}  // namespace sparkops::rollout
