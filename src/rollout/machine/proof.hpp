#pragma once

#include "rollout/machine/turn.hpp"

/// A server that answers may still be unable to do any work, so it is given a little.
namespace sparkops::rollout {

/// Pending until there is a verdict, and never Unanswered: a server that stays so is untried. `members` are the pods
/// that could do the work: executors, which may find no room, and one worker of each group.
model::Proof prove(Turn& turn, const api::Pod& server, const std::vector<const api::Pod*>& members);

/// The same on the resource's own server, with the verdict said. Nothing once that is over. Throws where it fails.
std::optional<std::string> awaited_proof(Turn& turn);

/// Why one of these pods, or an executor that is missing among them, finds no room. Nothing while it still may.
std::string lack_of_room(Turn& turn, const std::vector<const api::Pod*>& pods, Time since);

}  // namespace sparkops::rollout
