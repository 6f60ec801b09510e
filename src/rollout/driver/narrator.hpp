#pragma once

#include <atomic>

#include "rollout/machine/action.hpp"

namespace sparkops::rollout {

/// Prints the machine's lines. While a slow request keeps the machine from its turn, it says so itself.
class Narrator {
 public:
  explicit Narrator(const cluster::Session& session);
  Narrator(const Narrator&) = delete;
  Narrator& operator=(const Narrator&) = delete;
  ~Narrator();

  void say(const act::Say& line);

 private:
  void break_silences();

  Console console_;
  Runtime& runtime_;
  std::atomic<Time> spoke_;
  std::atomic<bool> ending_ = false;
  std::unique_ptr<Task> task_;  // Last, so that it ends first.
};

}  // namespace sparkops::rollout
