#pragma once

#include <set>

#include "sparkops/engine/pod_proxy.hpp"
#include "sparkops/engine/reconcile.hpp"

namespace sparkops::rollout {

/// Which pods a wait is about.
struct Scope {
  std::set<std::string> sets;     // Empty for all.
  std::set<std::string> leaving;  // By uid: they must be gone.
  std::set<std::string> spared;   // By uid: old pods that stay for now, in whatever state.

  [[nodiscard]] bool covers(const engine::JudgedSet& set) const {
    return set.wanted != nullptr && (sets.empty() || sets.contains(set.name));
  }
  /// The pods of a set that are there to stay.
  [[nodiscard]] int present(const engine::JudgedSet& set) const;
};

/// Says what a resource still waits for, and fails as soon as it is clear that it never will get there.
class Monitor {
 public:
  /// Whether it may send a dry run, to learn why a pod is missing.
  enum class Asking { Allowed, Never };

  Monitor(const engine::Session& session, const engine::Reconciliation& first, Asking asking = Asking::Allowed);

  /// Empty once the old pods are gone, the server answers, and the wanted pods are ready.
  std::string awaited(const engine::Reconciliation& pass, const Scope& scope);
  /// Throws for a pod that cannot be pulled, scheduled or started, or that the API server turns down.
  void fail_on_trouble(const engine::Reconciliation& pass, const Scope& scope);
  /// How long a set has lacked pods that could have been there.
  [[nodiscard]] Duration short_for(const std::string& set) const;
  /// Whether `awaited` has seen this server answer.
  [[nodiscard]] bool has_answered(const api::Pod& server) const { return answering_ == server.meta.uid; }
  /// Prints what is awaited, when it changes.
  void announce(const std::string& awaited);

 private:
  std::string awaited_of_server(const engine::Reconciliation& pass, const Scope& scope);
  void check_pod(const engine::JudgedSet& set, const api::Pod& pod);
  void check_shortage(const engine::Reconciliation& pass, const engine::JudgedSet& set, const Scope& scope);

  const engine::Session& session_;
  engine::PodProxy access_;
  Asking asking_;
  std::set<std::string> long_finished_;
  std::string answering_;  // The uid of the server that has answered.
  std::string announced_;
  std::map<std::string, Stopwatch> troubled_;
  std::map<std::string, Stopwatch> short_;
  std::map<std::string, int> rejections_;
  Stopwatch since_admission_check_;
};

}  // namespace sparkops::rollout
