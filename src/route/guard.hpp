#pragma once

#include "route/draft.hpp"

namespace sparkops::route {

/// How a route stands towards the server's login.
struct Guard {
  bool relies = false;  // The route may exist only while the server has the login.
  model::Login login;   // What a client meets.
  std::string waits_for;
  bool must_close = false;      // The running server lacks the login, so the route must go now.
  bool skipped = false;         // The route config is not acted on at all.
  bool trusts_a_guess = false;  // It is left open, since it was made on the word of format 1.
  std::vector<model::Note> notes;
  std::optional<model::Refusal> lapse;
};

Guard guard_of(const Request& request, const ResolvedConfig& resolved);

}  // namespace sparkops::route
