#pragma once

#include "rollout/plan/view.hpp"

namespace sparkops::rollout {

/// The plan that a run carries out. The pods that exist with it are the old ones, and every later pod is a successor.
struct Approval {
  model::Plan plan;
  std::string fingerprint;
  int latest_revision = 0;
  std::set<std::string> old_pods;       // These sets hold uids.
  std::set<std::string> finished_pods;  // Their failures are not this run's.
  std::set<std::string> cleared;        // See judge::PlanOptions.
  /// By set: the edits that made its old pods stale, if the spec is so new that an operator may not have seen it yet.
  std::map<std::string, std::set<std::string>> fresh_edits;
  std::string ended_run;  // ByController::run, where the spec starts another run of a job.
  bool has_departures = false;
  bool makes_server = false;
  bool had_ended = false;
  bool is_left_to_operator = false;

  [[nodiscard]] bool is_new(const api::Pod& pod) const { return !old_pods.contains(pod.meta.uid); }
};

Approval approval_of(const View& view);

/// Which pods a run waits for, and how far it has got with the old ones.
struct Scope {
  std::set<std::string> sets;     // Empty for all.
  std::set<std::string> leaving;  // By uid: pods that must be gone.
  std::set<std::string> spared;   // By uid: old pods that stay for now, in whatever state they are.
  std::size_t planned_evictions = 0;
  std::size_t evictions = 0;

  [[nodiscard]] bool covers(const judge::JudgedSet& set) const {
    return set.wanted != nullptr && (sets.empty() || sets.contains(set.name));
  }
  [[nodiscard]] bool is_leaving(const api::Pod& pod) const { return leaving.contains(pod.meta.uid); }
  [[nodiscard]] bool is_old(const api::Pod& pod) const { return is_leaving(pod) || spared.contains(pod.meta.uid); }
  /// The pods of a set that are there to stay.
  [[nodiscard]] int staying_count(const judge::JudgedSet& set) const;
  void note_leaving(const std::string& uid) {
    spared.erase(uid);
    leaving.insert(uid);
  }
};

/// The scope before any pod is evicted.
Scope scope_of(const judge::Reconciliation& reconciliation);

}  // namespace sparkops::rollout
