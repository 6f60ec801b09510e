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

  /// Lists before it returns. It does nothing for a query that it has already.
  void follow(const kube::Query& query);
  /// Follows these, and any earlier query for pods until its last pod has gone.
  void follow_pods(const std::string& ns, const std::vector<std::string>& selectors);

  /// These throw once a watch has failed for good.
  [[nodiscard]] std::vector<api::Object> objects(const api::Type& type) const;
  [[nodiscard]] std::vector<api::Pod> pods() const;

  /// Returns true as soon as something has changed since the last call, and false after `patience`.
  bool wait(Duration patience);
  [[nodiscard]] bool has_news() const { return changed_; }
  /// The same, once.
  bool take_news() { return changed_.exchange(false); }

 private:
  struct Feed {
    kube::Query query;
    std::map<std::string, api::Object> objects;
    std::map<std::string, api::Pod> pods;
    std::unique_ptr<kube::Subscription> subscription;  // Last, so that it ends first.
  };

  void take(Feed& feed, const kube::WatchEvent& event);

  kube::Client& client_;
  mutable std::mutex mutex_;
  std::atomic<bool> changed_ = false;
  std::optional<Error> failure_;
  std::list<Feed> feeds_;  // Last, so that they end first.
};

}  // namespace sparkops::watch
