#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "sparkops/kube/client.hpp"

namespace sparkops::cluster {

/// The objects that some queries select, kept up to date by watches.
class Mirror {
 public:
  explicit Mirror(kube::Client& client) : client_(client) {}

  /// Lists before it returns. At most one query for each type.
  void follow(const kube::Query& query);

  /// These throw once a watch has failed for good.
  [[nodiscard]] std::vector<api::Object> objects(const api::Type& type) const;
  [[nodiscard]] std::vector<api::Pod> pods() const;

  /// Returns true as soon as something has changed since the last call, and false after `patience`.
  bool wait(Duration patience);
  [[nodiscard]] bool has_news() const { return changed_; }
  /// The same, once.
  bool take_news() { return changed_.exchange(false); }

 private:
  void take(const api::Type& type, const kube::WatchEvent& event);

  kube::Client& client_;
  mutable std::mutex mutex_;
  std::atomic<bool> changed_ = false;
  std::optional<Error> failure_;
  std::map<api::Type, std::map<std::string, api::Object>> objects_;
  std::map<std::string, api::Pod> pods_;
  std::vector<std::unique_ptr<kube::Subscription>> subscriptions_;  // Last, so that they end first.
};

}  // namespace sparkops::cluster
