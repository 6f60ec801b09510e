#pragma once

#include <condition_variable>
#include <map>
#include <mutex>

#include "sparkops/base/runtime.hpp"

namespace sparkops::sim {

/// A fake clock, and threads that take turns. Only one runs at a time, and time passes only when all wait, so that a
/// run depends on nothing but its input.
class Timeline {
 public:
  explicit Timeline(Time start) : now_(start) {}

  [[nodiscard]] Time now() const { return now_; }
  /// Schedules an event. It runs while all threads wait, so it must not wait itself.
  void after(Duration delay, std::function<void()> event) { events_.emplace(now_ + delay, std::move(event)); }

  /// As Runtime::wait. Nothing ends the wait before `paused_until`, which may move meanwhile.
  bool wait(Duration limit, const std::function<bool()>& done, const Time& paused_until = never_paused);
  void sleep(Duration duration, const Time& paused_until = never_paused);
  void wake() { is_stirred_ = true; }
  std::unique_ptr<Task> start(std::function<void()> work);
  /// Whether Ctrl-C is held back from the running thread, or from the one whose `done` is being called.
  [[nodiscard]] bool is_shielded() const;

 private:
  static constexpr Time never_paused{};

  struct Waiter {
    Time deadline;
    const std::function<bool()>* done;
    const Time* paused_until = &never_paused;
    bool is_shielded = false;
    bool is_done = false;
    bool has_turn = false;
    std::condition_variable turn;
  };
  class Thread;

  Waiter* take_ready();
  void advance();
  /// Lets time pass until a thread can go on, and gives it the turn.
  void hand_over() noexcept;
  void await_turn(Waiter& waiter);

  Time now_;
  std::multimap<Time, std::function<void()>> events_;
  std::vector<Waiter*> waiters_;
  const Waiter* looked_at_ = nullptr;
  bool is_stirred_ = false;
  std::mutex mutex_;  // Only for passing the turn.
};

}  // namespace sparkops::sim
