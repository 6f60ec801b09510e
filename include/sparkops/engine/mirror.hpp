#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <set>

#include "sparkops/kube/client.hpp"

namespace sparkops::engine {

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
  /// Waits until the watch has shown a write of ours, so that we do not act twice on what it was before.
  void await(const api::Object& written);

 private:
  void take(const api::Type& type, const kube::WatchEvent& event);
  bool wait_until(Duration patience, const std::function<bool()>& done);

  kube::Client& client_;
  mutable std::mutex mutex_;
  std::condition_variable woken_;
  bool changed_ = false;
  std::optional<Error> failure_;
  std::map<api::Type, std::map<std::string, api::Object>> objects_;
  std::map<std::string, api::Pod> pods_;
  std::set<std::string> versions_;
  std::vector<std::unique_ptr<kube::Subscription>> subscriptions_;  // Last, so that they end first.
};

}  // namespace sparkops::engine
