#pragma once

#include "rollout/drain/work_check.hpp"

namespace sparkops::rollout {

/// What is done for a pod just before and after it is taken away, whoever does that.
class Farewell {
 public:
  Farewell(Run& run, WorkCheck& work) : run_(run), work_(work) {}

  /// Under --save-logs, saves the logs of those pods that have none saved yet. That takes time, so it then asks for a
  /// new look at their work.
  Pending save_logs(const Wave& wave);
  /// The same for a second server, such as a stand-in, and its executors.
  Pending save_logs(const api::Pod& server);
  /// Pods that have stayed have logged more, and are saved again.
  void forget_logs() { saved_.clear(); }

  /// Whether a server that was just drained has no work. Under --force that takes a look, which shows what will end.
  bool is_idle(const WorkQuery& query);
  /// Under --force no drain has looked, so this does.
  void note_what_ends(const WorkQuery& query);
  /// Done when a server that its controller is to delete was idle just now, and has its logs saved.
  Pending await_leave(const api::Pod& server);
  /// The grace period for an idle pod. One that has to stop cleanly keeps its own.
  [[nodiscard]] std::optional<std::chrono::seconds> idle_grace(const api::Pod& pod,
                                                               std::optional<std::chrono::seconds> short_grace) const;

  /// Records what has ended with a pod that is on its way out.
  void note_gone(const std::string& uid) { run_.note_ended(work_.take_losses(uid)); }
  /// Tells an idle server that is on its way out to stop, where it would otherwise leave its event log open.
  void stop_cleanly(const api::Pod& server);

  /// A server that its controller deletes would take queries throughout its grace period, and end them with it. One
  /// that was just seen to be idle is stopped at once.
  void hurry_deleted_servers();

 private:
  Pending save_logs(const std::vector<std::string>& uids, const api::Pod* server);
  [[nodiscard]] bool needs_clean_stop(const api::Pod& pod) const;

  Run& run_;
  WorkCheck& work_;
  std::set<std::string> saved_;    // By uid.
  std::set<std::string> hurried_;  // By uid.
};

}  // namespace sparkops::rollout
