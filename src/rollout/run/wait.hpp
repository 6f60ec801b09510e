#pragma once

#include <optional>
#include <string>

#include "sparkops/base/runtime.hpp"

namespace sparkops::rollout {

/// What a stage has to wait for before it can go on.
struct Wait {
  std::string what;        // It follows "waiting for". A wait without it is silent.
  Duration interval{250};  // Until the next poll, unless the resource or one of its pods changes before that.
  bool is_interval_fixed = false;
  std::string hint;  // What the user can do if the wait outlasts --timeout.
};

/// What one poll has found. It is empty when the wait is over.
using Pending = std::optional<Wait>;

inline constexpr std::nullopt_t done = std::nullopt;

/// For a poll that has written something, and needs a new view before it goes on.
inline Wait look_again() {
  return {.interval = {}};
}

/// A read that polls repeat, and that is worth making only now and then.
template <typename Value>
class Cached {
 public:
  template <typename Read>
  const Value& get(const Runtime& runtime, Duration max_age, const Read& read) {
    if (!value_ || runtime.since(read_at_) >= max_age) {
      value_ = read();
      read_at_ = runtime.now();
    }
    return *value_;
  }

 private:
  std::optional<Value> value_;
  Time read_at_;
};

}  // namespace sparkops::rollout
