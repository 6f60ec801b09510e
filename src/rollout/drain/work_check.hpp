#pragma once

#include "rollout/run/run.hpp"

namespace sparkops::rollout {

/// A look at a server's work that takes longer than this is too old to act on by the time that it ends.
inline constexpr std::chrono::seconds longest_look(20);

struct WorkQuery {
  std::string server;                   // By uid. Empty for every server of the resource.
  const api::Pod* other_pod = nullptr;  // A server that is asked in their place.
  bool waives_unfetched_results = false;
};

/// Waits for servers to have no work, for at most --drain-timeout. Every poll takes a new look.
class WorkCheck {
 public:
  explicit WorkCheck(Run& run)
      : run_(run),
        waiver_{.actors = run.options.end_actors,
                .session_idle = run.settings.session_idle,
                .idle_for = run.options.idle_for} {}

  /// Done when the servers were seen to be idle just now, and at once under --force.
  Pending await_idle(const WorkQuery& query = {});
  /// Asks the servers that exist now, which the view may not know yet.
  model::Work look(const WorkQuery& query);
  /// These applications will be deployed again, so they are not waited for.
  void waive_applications(std::set<std::string> names) { waiver_.applications = std::move(names); }

  /// The wait for work that a look which began at `asked` has found. Throws after --drain-timeout, with `aftermath` at
  /// the head of the hint.
  Wait wait_for(const model::Work& work, Time asked, const std::string& aftermath = {});
  /// The wait after a look that found nothing and took too long. Otherwise it is done, and --drain-timeout counts
  /// afresh.
  Pending conclude(Time asked);

  /// Whether the last look at that server showed no work, and is recent.
  [[nodiscard]] bool was_just_idle(const std::string& uid) const;
  /// What would end with a pod, by the last look at it. The pod is then forgotten.
  std::vector<std::string> take_losses(const std::string& uid) { return std::exchange(losses_[uid], {}); }
  void note_losses(const std::string& uid, std::vector<std::string> names) { losses_[uid] = std::move(names); }

 private:
  Run& run_;
  model::Waiver waiver_;
  std::optional<Time> draining_since_;
  Cached<std::string> running_work_;
  std::map<std::string, Time> seen_idle_;                   // By uid.
  std::map<std::string, std::vector<std::string>> losses_;  // By uid.
};

}  // namespace sparkops::rollout
