#pragma once

#include "sparkops/cluster/tracker.hpp"
#include "sparkops/judge/reconcile.hpp"

namespace sparkops::cluster {

/// A resource at one moment.
struct Sighting {
  explicit Sighting(judge::Subject seen) : subject(std::move(seen)), pass(judge::reconcile(subject)) {}
  Sighting(const Sighting&) = delete;
  Sighting& operator=(const Sighting&) = delete;

  /// Null once it is gone.
  [[nodiscard]] const api::Pod* pod(std::string_view uid) const;

  judge::Subject subject;
  judge::Reconciliation pass;
};

/// Keeps sight of a resource in the background, for a command that runs for hours. It outlasts a lost network and a
/// spec that cannot be read, and says so.
class Lookout {
 public:
  Lookout(const Session& session, const judge::Subject& subject);
  Lookout(const Lookout&) = delete;
  Lookout& operator=(const Lookout&) = delete;
  ~Lookout();

  /// From any thread.
  [[nodiscard]] std::shared_ptr<const Sighting> latest() const;
  /// Throws once the resource is deleted, or may not be watched.
  void check() const;

 private:
  void run();
  void look();

  kube::Client client_;
  Session session_;
  std::optional<Tracker> tracker_;
  mutable std::mutex mutex_;
  std::shared_ptr<const Sighting> latest_;
  std::optional<Error> failure_;
  std::atomic<bool> stopping_ = false;
  std::unique_ptr<Task> task_;  // Last, so that it ends first.
};

}  // namespace sparkops::cluster
