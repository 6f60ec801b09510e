#pragma once

#include "rollout/run/run.hpp"

namespace sparkops::rollout {

/// Our own writes that the watches have yet to show. A view that lags behind them would have us make them twice.
class Expectations {
 public:
  explicit Expectations(Run& run) : run_(run) {}

  /// `version_before` is empty for a new object.
  void expect(const std::string& uid, std::string version_before) {
    unseen_[uid] = {std::move(version_before), run_.now()};
  }
  /// Patches a pod's metadata, and expects to see that.
  void patch(const api::Pod& pod, const Json& metadata);
  Pending await();

 private:
  struct Write {
    std::string version_before;
    Time written;
  };

  Run& run_;
  std::map<std::string, Write> unseen_;  // By uid.
};

}  // namespace sparkops::rollout
