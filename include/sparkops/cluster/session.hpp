#pragma once

#include <string>

#include "sparkops/base/console.hpp"
#include "sparkops/kube/client.hpp"
#include "sparkops/model/kind.hpp"

namespace sparkops::cluster {

/// What everything that talks to a cluster needs. Cheap to copy.
struct Session {
  kube::Client& client;
  Console console;
  model::Kinds kinds;
  std::string ns;
  bool ns_is_explicit = false;  // Given with -n, so a file may not name another.

  [[nodiscard]] Runtime& runtime() const { return client.runtime(); }
  /// The same session, through another Client of the same connection.
  [[nodiscard]] Session through(kube::Client& other) const { return {other, console, kinds, ns, ns_is_explicit}; }
};

}  // namespace sparkops::cluster
