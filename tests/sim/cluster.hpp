#pragma once

#include <deque>
#include <iosfwd>

#include "sim/auditor.hpp"

namespace sparkops::sim {

struct Setup {
  Workload workload = Workload::Ray;
  bool has_operator = true;  // Always, for a kind whose controller replaces the pods.

  /// "ray with an operator"
  [[nodiscard]] std::string str() const;
  /// The example's image, with another tag.
  [[nodiscard]] std::string image(std::string_view tag) const;
  friend auto operator<=>(const Setup&, const Setup&) = default;
};

/// A cluster on which a workload from examples/ has been running for an hour, with the tag "a".
class Cluster {
 public:
  explicit Cluster(Setup setup, std::ostream* trace = nullptr);
  ~Cluster();
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;

  World world;
  Auditor auditor;

  /// Returns once the run and any second run have ended. A run that outlasts its timeouts is killed, as a breach.
  const Run& run(Command command);
  /// What a second run does. The default is the first run's command.
  std::optional<Command> second_command;
  [[nodiscard]] const std::deque<Run>& runs() const { return runs_; }

  /// A JSON merge patch to the spec, as by kubectl.
  void edit_spec(const Json& patch);
  void add(const std::string& plural, const Json& object) { world.store.write(plural, object, "kubectl-create"); }
  /// The image tags of the workload's active pods, sorted.
  [[nodiscard]] std::vector<std::string> tags() const;
  [[nodiscard]] int first_pods_left() const;
  [[nodiscard]] std::vector<Json> revisions() const { return revisions_in(history_secret(world.store.now())); }

 private:
  Cluster(Setup setup, Time start, Contents contents, std::ostream* trace);
  static const Contents& settled(Setup setup);
  void start(Command command);

  std::ostream* trace_;
  std::deque<Run> runs_;
};

}  // namespace sparkops::sim
