#pragma once

#include "rollout/plan/view.hpp"
#include "sparkops/watch/resource_watcher.hpp"

namespace sparkops::rollout {

/// A watch can stay open and deliver nothing, so after this long without an event its objects are listed again.
inline constexpr std::chrono::seconds longest_watch_silence(30);

/// Holds the view of the resource. A request for another view takes effect at the next `refresh`, so that references
/// into the view stay valid for the whole of a poll.
class Cache {
 public:
  /// The first view is made from `resource` as it is, except in a rollback.
  Cache(cluster::Session session, judge::Resource resource, const Options& options);

  /// One full read, with the edits that the flags ask for, and the history.
  void read_intended() { request(Source::Intended, options_.plan); }
  /// One full read, with no edit.
  void read_stored() { request(Source::Stored, {}); }
  /// From here on the view follows the stored resource and its pods.
  void watch(judge::PlanOptions plan) { request(Source::Watches, std::move(plan)); }
  /// Starts the watches afresh, for a decision that must not rest on their silence.
  void relist() { is_outdated_ = true; }
  /// Services, ConfigMaps and routes are not watched.
  void reread_related_objects() { are_related_objects_outdated_ = true; }

  void set_mode(std::optional<model::OperatorMode> mode) { mode_ = mode; }
  /// Later reads go back to this revision, whatever the history says by then.
  void pin_undo(std::optional<history::Revision> revision) { undo_ = std::move(revision); }
  /// Has views from the watches settle their doubts by dry runs, as full reads always do.
  void send_dry_runs() { sends_dry_runs_ = true; }
  void note_stored(const api::Object& object);

  /// When it throws, the last view stays.
  void refresh();
  [[nodiscard]] bool has_changes() const { return watcher_ && watcher_->has_news(); }
  [[nodiscard]] const View& view() const { return *view_; }
  /// As it is stored, as far as we know. It owns what we create.
  [[nodiscard]] const judge::Resource& resource() const { return resource_; }

 private:
  enum class Source { Intended, Stored, Watches };

  void request(Source source, judge::PlanOptions plan);
  void read();
  void follow_watches();
  void reconcile_watched();

  cluster::Session session_;
  judge::Resource resource_;
  const Options& options_;
  std::optional<model::OperatorMode> mode_;
  std::optional<history::Revision> undo_;
  judge::PlanOptions plan_;
  Source source_ = Source::Intended;
  bool is_outdated_ = true;
  bool are_related_objects_outdated_ = false;
  bool sends_dry_runs_ = false;
  std::unique_ptr<View> view_;
  std::optional<watch::ResourceWatcher> watcher_;
  Time listed_;
  Time last_event_;
  Time reconciled_;
};

}  // namespace sparkops::rollout
