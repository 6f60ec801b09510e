#pragma once

#include "kube/rest.hpp"

namespace sparkops::kube {

/// Decodes the body of a watch, which arrives in pieces of any size.
class WatchStream {
 public:
  enum class State { Open, Expired, Broken };

  /// `version` is kept at the last one seen, bookmarks included.
  WatchStream(std::string& version, std::function<void(WatchEvent)> on_event)
      : version_(version), on_event_(std::move(on_event)) {}

  /// False when there is no use in reading on.
  bool feed(std::string_view piece);
  [[nodiscard]] State state() const { return state_; }

 private:
  void decode(std::string_view line);

  std::string& version_;
  std::function<void(WatchEvent)> on_event_;
  std::string pending_;
  State state_ = State::Open;
};

class Watch final : public Subscription {
 public:
  Watch(Caller caller, Query query, std::function<void(WatchEvent)> on_event);
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch() override;

 private:
  void list();
  void watch_once();
  void run();

  Caller caller_;
  Runtime& runtime_;
  Query query_;
  std::function<void(WatchEvent)> on_event_;
  std::string version_;  // Empty when it has expired.
  std::atomic<bool> stopping_ = false;
  std::unique_ptr<Task> task_;  // Declared last, so that the task stops before the members that it uses are destroyed.
};

}  // namespace sparkops::kube
