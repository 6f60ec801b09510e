#pragma once

#include <memory>
#include <mutex>
#include <string>

#include "sparkops/base/console.hpp"
#include "sparkops/kube/client.hpp"
#include "sparkops/model/kind.hpp"

namespace sparkops::cluster {

/// The routes that one run is about to write, each with its resource. The run's threads check for clashes here, since
/// the API server does not list these routes yet.
struct PlannedRoutes {
  std::mutex mutex;
  std::vector<std::pair<api::Ref, api::Object>> routes;
};

/// What everything that talks to a cluster needs. Cheap to copy.
struct Session {
  kube::Client& client;
  Console console;
  model::Kinds kinds;
  std::string ns;
  bool ns_is_explicit = false;  // Given with -n, so a file may not name another.
  bool is_verbose = false;      // With -v, progress lines also tell of internal steps.
  std::shared_ptr<PlannedRoutes> planned = std::make_shared<PlannedRoutes>();

  [[nodiscard]] Runtime& runtime() const { return client.runtime(); }
  /// The same session, through another Client of the same connection.
  [[nodiscard]] Session through(kube::Client& other) const {
    return {other, console, kinds, ns, ns_is_explicit, is_verbose, planned};
  }
};

}  // namespace sparkops::cluster
