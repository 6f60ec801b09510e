#include "sparkops/base/runtime.hpp"

#include <condition_variable>
#include <mutex>
#include <thread>

#include "sparkops/base/error.hpp"
#include "sparkops/base/interrupt.hpp"
#include "sparkops/base/parallel.hpp"

namespace sparkops {
namespace {

class ThreadTask final : public Task {
 public:
  explicit ThreadTask(std::function<void()> work)
      : thread_([work = std::move(work)] {
          const interrupt::Shield shield;
          work();
        }) {}
  ThreadTask(const ThreadTask&) = delete;
  ThreadTask& operator=(const ThreadTask&) = delete;
  ~ThreadTask() override { thread_.join(); }

 private:
  std::thread thread_;
};

class SystemRuntime final : public Runtime {
 public:
  [[nodiscard]] Time now() const override { return sparkops::now(); }
  [[nodiscard]] bool stop_requested() const override { return interrupt::requested(); }

  bool wait(Duration limit, const std::function<bool()>& done) override {
    constexpr Duration signal_check(50);  // A signal handler cannot notify a waiter, so waiters poll.
    for (const Stopwatch waited;;) {
      const std::uint64_t seen = wakes();
      if (done()) return true;
      if (waited.elapsed() >= limit) return false;
      std::unique_lock lock(mutex_);
      woken_.wait_for(lock, std::min(signal_check, limit - waited.elapsed()), [&] { return wakes_ != seen; });
    }
  }

  void wake() override {
    const std::scoped_lock lock(mutex_);
    ++wakes_;
    woken_.notify_all();
  }

  std::unique_ptr<Task> start(std::function<void()> work) override {
    return std::make_unique<ThreadTask>(std::move(work));
  }

  void run_together(const std::vector<std::function<void()>>& tasks) override {
    constexpr std::size_t most_threads = 16;
    for_each_index(tasks.size(), most_threads, [&](std::size_t index) { tasks[index](); });
  }

 private:
  std::uint64_t wakes() {
    const std::scoped_lock lock(mutex_);
    return wakes_;
  }

  std::mutex mutex_;
  std::condition_variable woken_;
  std::uint64_t wakes_ = 0;
};

}  // namespace

void Runtime::sleep(Duration duration) {
  if (wait(duration, [this] { return stop_requested(); })) throw Error(Fault::Interrupted, "", "interrupted");
}

Runtime& system_runtime() {
  static SystemRuntime runtime;
  return runtime;
}

}  // namespace sparkops
