#pragma once

#include "sparkops/judge/reconcile.hpp"
#include "sparkops/watch/resource_watcher.hpp"

namespace sparkops::watch {

/// A resource at one moment, with the reconciliation that points into it.
struct Reconciled {
  explicit Reconciled(judge::Resource seen) : resource(std::move(seen)), reconciliation(judge::reconcile(resource)) {}
  Reconciled(const Reconciled&) = delete;
  Reconciled& operator=(const Reconciled&) = delete;

  /// Null once the pod is gone.
  [[nodiscard]] const api::Pod* pod(std::string_view uid) const;

  judge::Resource resource;
  judge::Reconciliation reconciliation;
};

/// Watches a resource in the background, for a command that runs for hours. It reports a lost network or an unreadable
/// spec, and keeps trying.
class BackgroundWatcher {
 public:
  BackgroundWatcher(const cluster::Session& session, const judge::Resource& resource);
  BackgroundWatcher(const BackgroundWatcher&) = delete;
  BackgroundWatcher& operator=(const BackgroundWatcher&) = delete;
  ~BackgroundWatcher();

  /// May be called from any thread.
  [[nodiscard]] std::shared_ptr<const Reconciled> latest() const;
  /// Throws once the resource is deleted, or may not be watched.
  void check() const;

 private:
  void run();
  void look();

  kube::Client client_;
  cluster::Session session_;
  std::optional<ResourceWatcher> watcher_;
  mutable std::mutex mutex_;
  std::shared_ptr<const Reconciled> latest_;
  std::optional<Error> failure_;
  std::atomic<bool> stopping_ = false;
  std::unique_ptr<Task> task_;  // Declared last, so that the thread ends before the members that it uses.
};

}  // namespace sparkops::watch
