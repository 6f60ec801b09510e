#pragma once

#include "sparkops/kube/client.hpp"
#include "sparkops/route/route.hpp"

namespace sparkops::expose {

/// What a call with no credentials meets at a route with an external login.
struct Reception {
  enum class Kind {  // From the best to the worst.
    TurnedAway,
    Unreachable,
    Unclear,
    LetIn,
  };
  Kind kind = Kind::Unreachable;
  std::string detail;
  bool is_early = false;  // The controller may not have taken the route up yet.
};

/// Calls each address with no credentials, and returns the worst result. It asks no pod.
Reception call_as_stranger(kube::Client& client, const std::vector<route::Address>& addresses);

}  // namespace sparkops::expose
