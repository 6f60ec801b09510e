#pragma once

#include "kinds/ray/dashboard.hpp"

namespace sparkops::ray {

struct Actor {
  std::string ns;
  std::string name;  // The actor's id where it has no name.
  std::string class_name;
  std::string state;
  std::string job;
  bool detached = false;
};

/// The actors that are not dead.
struct ActorListing {
  std::vector<Actor> actors;
  bool is_whole = false;

  [[nodiscard]] bool has_serve() const;
};

ActorListing list_actors(Dashboard& dashboard);

/// Ray's libraries leave these behind for good, and start them again when they need them.
bool is_rays_own(const std::string& ns, const std::string& name, const std::string& class_name);
bool is_replica(const std::string& ns, const std::string& name);
/// Serve makes these for an application, and makes them again wherever that is deployed.
bool is_part_of_application(const std::string& ns, const std::string& name);

}  // namespace sparkops::ray
