#pragma once

#include <string>
#include <vector>

#include "sparkops/model/pod_access.hpp"
#include "sparkops/model/work.hpp"

/// What only some workloads can do while people use them. Whatever takes a PodAccess throws Error where it cannot.
namespace sparkops::model {

/// A second server can serve in the first one's place.
class Handover {
 public:
  virtual ~Handover() = default;

  /// A whole server of the spec, with executors of its own, that the operator does not take for the real one.
  [[nodiscard]] virtual Json stand_in() const = 0;
  /// Why two servers of this spec must not run at once, as far as its settings tell. Empty where they may.
  [[nodiscard]] virtual std::string why_only_one() const = 0;
};

/// What some workers hold, as their server knows it.
struct WorkerLoad {
  enum class Intake { Open, Closed, Gone };
  struct Node {
    std::string pod;  // Its name.
    std::string id;
    Intake intake = Intake::Open;
  };
  /// Something that may be restarted elsewhere, and has to be before the rest may go.
  struct Move {
    std::string id;
    std::string name;
  };

  std::vector<Node> nodes;
  std::vector<std::string> lost;    // It would not come back, and closing the intake does not end it.
  std::vector<std::string> ending;  // It ends by itself once the intake is closed.
  std::vector<Move> moves;
  std::vector<std::string> crowded;  // It would be a move, if another node had room.
};

/// Workers can be emptied one at a time, while their server works on.
class WorkerDrain {
 public:
  virtual ~WorkerDrain() = default;

  [[nodiscard]] virtual WorkerLoad load_on(PodAccess& access, const api::Pod& server,
                                           const std::vector<api::Pod>& workers, const Waiver& waiver) const = 0;
  /// It takes no more work, for good.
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
  Json settings;  // Those that they share.
};

/// The server holds applications, and a new one does not have them.
class ApplicationHost {
 public:
  virtual ~ApplicationHost() = default;

  [[nodiscard]] virtual Applications applications(PodAccess& access, const api::Pod& server) const = 0;
  /// They take the place of all that came from a config.
  virtual void deploy(PodAccess& access, const api::Pod& server, const Applications& applications) const = 0;
};

}  // namespace sparkops::model
