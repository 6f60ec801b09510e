#pragma once

#include "rollout/machine/state.hpp"
#include "sparkops/cluster/resource_watcher.hpp"

namespace sparkops::rollout {

/// Keeps the view in line with the lens.
class Observer {
 public:
  /// The resource serves for the first look.
  Observer(cluster::Session session, judge::Resource resource)
      : session_(std::move(session)), resource_(std::move(resource)), first_look_(session_.runtime().now()) {}

  /// When it throws, the last view stays.
  void update(const Lens& lens, const Options& options);
  /// Null until an update has worked.
  [[nodiscard]] const View* view() const { return view_.get(); }
  /// The resource as it is stored, as far as we know. It owns what we make.
  [[nodiscard]] const api::Object& resource() const { return resource_.snapshot.wanted; }
  void note_stored(const api::Object& resource);

  [[nodiscard]] std::vector<api::Pod> trial_pods(Lens::Trials which);
  [[nodiscard]] bool has_news() const;

 private:
  void read(const Lens& lens, const Options& options);
  void watch(const Lens& lens);

  cluster::Session session_;
  judge::Resource resource_;
  std::optional<Time> first_look_;  // Until it is used up.
  std::unique_ptr<View> view_;
  std::optional<Lens> lens_;  // That of the view.
  int related_objects_ = 0;
  std::optional<cluster::ResourceWatcher> watcher_;
  Time listed_;
  Time heard_;
  Time reconciled_;
  std::optional<cluster::Informer> trials_;
  Time trials_heard_;
  Lens::Trials watched_ = Lens::Trials::Unwatched;
};

}  // namespace sparkops::rollout
