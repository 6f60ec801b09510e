#pragma once

#include <string>
#include <vector>

#include "sparkops/model/pod_access.hpp"
#include "sparkops/model/work.hpp"

/// What only some workloads can do while people use them. A method that takes a PodAccess throws Error on failure.
namespace sparkops::model {

/// A second server can serve in the first one's place.
class Handover {
 public:
  virtual ~Handover() = default;

  /// A whole server of the spec, with executors of its own, that the operator does not take for the real one.
  /// It is the template of a Job, so each of its pods names its executors after itself.
  [[nodiscard]] virtual Json stand_in() const = 0;
  /// Why two servers of this spec must not run at once, as far as its settings tell. Empty where they may.
  [[nodiscard]] virtual std::string why_only_one() const = 0;
};

/// A server that gets no signal when its pod goes can be told to stop.
class Shutdown {
 public:
  virtual ~Shutdown() = default;
  /// Whether it writes something that only a clean stop completes, such as an event log.
  [[nodiscard]] virtual bool needs_clean_stop(const api::Pod& server) const = 0;
  virtual void stop(PodAccess& access, const api::Pod& server) const = 0;
};

/// What some workers hold, as their server knows it.
struct WorkerLoad {
  enum class Intake { Open, Closed, Gone };
  struct Node {
    std::string pod;  // The pod's name.
    std::string id;
    Intake intake = Intake::Open;
  };
  /// Something that can be restarted on another worker, and must be before this one goes.
  struct Move {
    std::string id;
    std::string name;
  };

  std::vector<Node> nodes;
  std::vector<std::string> lost;    // Work that would be lost for good, and that a drain does not end.
  std::vector<std::string> ending;  // Work that ends by itself once the node is draining.
  std::vector<Move> moves;
  std::vector<std::string> crowded;  // Work that could be moved, if another node had room.
  std::vector<std::string> waived;   // Work that the user lets end.

  /// All that a rollout waits for, or moves, before the workers go.
  [[nodiscard]] std::vector<std::string> awaited() const {
    std::vector<std::string> names = lost;
    for (const auto* more : {&ending, &crowded}) names.insert(names.end(), more->begin(), more->end());
    for (const Move& move : moves) names.push_back(move.name);
    return names;
  }
};

/// Workers can be emptied one at a time, while their server works on.
class WorkerDrain {
 public:
  virtual ~WorkerDrain() = default;

  [[nodiscard]] virtual WorkerLoad load_on(PodAccess& access, const api::Pod& server,
                                           const std::vector<api::Pod>& workers, const Waiver& waiver) const = 0;
  /// Stops the node from taking new work. That cannot be undone.
  virtual void close_intake(PodAccess& access, const api::Pod& server, const WorkerLoad::Node& node) const = 0;
  virtual void move(PodAccess& access, const api::Pod& server, const WorkerLoad::Move& move) const = 0;
};

struct Application {
  enum class Health { Starting, Running, Failed };
  Health health = Health::Starting;
  std::string message;
  Json config;  // What would deploy it again. Null for one that was deployed by code.
};

struct Applications {
  std::map<std::string, Application> by_name;
  Json settings;  // The settings that all the applications share.
};

/// The server holds applications, and a new one does not have them.
class ApplicationHost {
 public:
  virtual ~ApplicationHost() = default;

  [[nodiscard]] virtual Applications applications(PodAccess& access, const api::Pod& server) const = 0;
  /// Deploys the applications, which replace all that were deployed from a config.
  virtual void deploy(PodAccess& access, const api::Pod& server, const Applications& applications) const = 0;
};

}  // namespace sparkops::model
