#pragma once

#include "kinds/ray/dashboard.hpp"

/// What only the GCS knows, or can do. The dashboard has no drain, and does not tell where an actor's owner is.
namespace sparkops::ray::gcs {

using Resources = std::map<std::string, double>;

struct Node {
  enum class Status { Unknown = 0, Running = 1, Dead = 2, Idle = 3, Draining = 4 };
  std::string id;        // Raw bytes.
  std::string instance;  // Under KubeRay, the pod's name.
  std::string ip;
  Status status = Status::Unknown;
  Resources total;
  Resources available;
  bool has_busy_workers = false;  // With tasks or with actors.

  [[nodiscard]] double free(const std::string& resource) const;
  [[nodiscard]] double used(const std::string& resource) const;
};

struct Actor {
  std::string id;
  std::string ns;
  std::string name;
  std::string class_name;
  std::string node;
  std::string owners_node;  // Empty for a detached one, which has no owner to die with.
  std::string worker;       // Its process, which answers at `port`.
  int port = 0;
  Resources held;
};

std::vector<Node> nodes(Dashboard& head);
std::vector<Actor> live_actors(Dashboard& head);
/// Whether the actor is in the middle of a call. Only its own process, in `pod`, knows that.
bool is_busy(Dashboard& head, const api::Pod& pod, const Actor& actor);
void drain_node(Dashboard& head, const std::string& id);
void stop_actor(Dashboard& head, const std::string& id);

}  // namespace sparkops::ray::gcs
