#include "rollout/timing/timing.hpp"

#include <algorithm>

#include "sparkops/base/format.hpp"

namespace sparkops::rollout {
namespace {

/// Since when the oldest pod has run: of the group, or else of the servers.
std::optional<Time> oldest_start(const judge::Reconciliation& current, const std::string& group) {
  std::optional<Time> oldest;
  for (const judge::JudgedPod& judged : (group.empty() ? current.servers() : *current.set_named(group)).pods) {
    if (judged.counts() && judged.pod->phase == api::PodPhase::Running)
      oldest = std::min(judged.pod->last_start(), oldest.value_or(Time::max()));
  }
  return oldest;
}

/// Nobody uses a resource that has no server, and a controller that has its spec already goes on with or without us.
bool would_disrupt(const judge::Reconciliation& current) {
  return current.serving_pod() != nullptr && !departures(current).empty() &&
         (current.controller() == nullptr || stores_resource(current.plan));
}

class Timing : public Feature {
 public:
  explicit Timing(Rollout& rollout) : run_(rollout.run) {
    // The window may close during the trial, or while work is waited for.
    rollout.stages[Phase::Drain].emplace_front([this] { run_.before_poll = [this] { require_open_window(); }; });
  }

  void require_due() override {
    require_age();
    is_half_done_ = is_half_done();
    require_open_window();
  }

 private:
  void require_age() const {
    const std::optional<Duration>& limit = run_.options.older_than;
    if (!limit) return;
    const std::optional<Time> started = oldest_start(run_.current(), run_.options.plan.group);
    if (!started) throw Declined(Outcome::Unchanged, "no pod of it runs");
    const auto age = std::chrono::floor<std::chrono::seconds>(run_.client().server_time() - *started);
    if (age < *limit) throw Declined(Outcome::Unchanged, fmt::format("it has run for only {}", format_duration(age)));
  }

  /// Whether this run would finish an earlier one, and add nothing of its own.
  [[nodiscard]] bool is_half_done() const {
    const View& view = run_.cache.view();
    if (view.history.is_unfinished()) {
      const history::Revision& open = view.history.revisions().back();
      const bool is_new_restart = run_.options.plan.restart && !open.cause.starts_with("rollout restart");
      if (open.fingerprint == view.fingerprint && !is_new_restart) return true;
    }
    return run_.current().keeps_old_server() && !stores_resource(run_.current().plan);
  }

  [[nodiscard]] model::Window window() const {
    if (run_.settings.flagged.contains(config::window_key)) return run_.settings.window;
    try {
      if (auto own = model::Window::of(run_.snapshot().wanted.meta)) return std::move(*own);
    } catch (const Error& error) {
      throw run_.error(error.fault(), error.cause(), error.hint());
    }
    run_.require_setting(config::window_key);
    return run_.settings.window;
  }

  void require_open_window() const {
    const Options& options = run_.options;
    const bool has_begun = is_half_done_ || run_.revision || run_.has_stored_spec || run_.scope.evictions > 0;
    if (options.ignores_window || options.is_drain() || options.is_rollback || has_begun ||
        !would_disrupt(run_.current()))
      return;
    const model::Window allowed = window();
    const Time now = run_.client().server_time();
    if (allowed.is_open(now)) return;
    const Time next = allowed.next_opening(now);
    const std::string why =
        fmt::format("its window, {}, next opens at {}, in {}; --ignore-window rolls it now", allowed.str(),
                    format_time(next), format_duration(std::chrono::ceil<std::chrono::minutes>(next - now)));
    if (!options.dry_run) throw Declined(Outcome::Deferred, "it is deferred: " + why, next);
    run_.reporter.note("a real run would be deferred: " + why);
  }

  Run& run_;
  bool is_half_done_ = false;
};

}  // namespace

std::unique_ptr<Feature> timing(Rollout& rollout) {
  return std::make_unique<Timing>(rollout);
}

}  // namespace sparkops::rollout
