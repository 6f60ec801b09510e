#pragma once

#include "sparkops/judge/reconcile.hpp"
#include "sparkops/watch/resource_watcher.hpp"

namespace sparkops::watch {

/// A resource at one moment.
struct Reconciled {
  explicit Reconciled(judge::Resource seen) : resource(std::move(seen)), reconciliation(judge::reconcile(resource)) {}
  Reconciled(const Reconciled&) = delete;
  Reconciled& operator=(const Reconciled&) = delete;

  /// Null once it is gone.
  [[nodiscard]] const api::Pod* pod(std::string_view uid) const;

  judge::Resource resource;
  judge::Reconciliation reconciliation;
};

/// Keeps sight of a resource in the background, for a command that runs for hours. It outlasts a lost network and a
/// spec that cannot be read, and says so.
class BackgroundWatcher {
 public:
  BackgroundWatcher(const cluster::Session& session, const judge::Resource& resource);
  BackgroundWatcher(const BackgroundWatcher&) = delete;
  BackgroundWatcher& operator=(const BackgroundWatcher&) = delete;
  ~BackgroundWatcher();

  /// From any thread.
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
  std::unique_ptr<Task> task_;  // Last, so that it ends first.
};

}  // namespace sparkops::watch
