#pragma once

#include <atomic>
#include <list>
#include <map>
#include <mutex>

#include "sparkops/kube/client.hpp"

namespace sparkops::watch {

/// The objects that some queries select, kept up to date by watches.
class Informer {
 public:
  explicit Informer(kube::Client& client) : client_(client) {}

  /// Starts a watch, and returns once the first list has arrived. A query that is already followed is ignored.
  void follow(const kube::Query& query);
  /// Follows the pods of these selectors. An earlier selector is dropped once its last pod has gone.
  void follow_pods(const std::string& ns, const std::vector<std::string>& selectors);

  /// These throw once a watch has failed for good.
  [[nodiscard]] std::vector<api::Object> objects(const api::Type& type) const;
  [[nodiscard]] std::vector<api::Pod> pods() const;

  /// Returns true as soon as something has changed since the last call, and false after `patience`.
  bool wait(Duration patience);
  [[nodiscard]] bool has_news() const { return changed_; }
  /// Like `has_news`, but clears the flag.
  bool take_news() { return changed_.exchange(false); }

 private:
  struct Feed {
    kube::Query query;
    std::map<std::string, api::Object> objects;
    std::map<std::string, api::Pod> pods;
    std::unique_ptr<kube::Subscription> subscription;  // Declared last, so that the watch ends before the maps go.
  };

  void take(Feed& feed, const kube::WatchEvent& event);

  kube::Client& client_;
  mutable std::mutex mutex_;
  std::atomic<bool> changed_ = false;
  std::optional<Error> failure_;
  std::list<Feed> feeds_;  // Declared last, so that the watches end before the members that they use.
};

}  // namespace sparkops::watch
