#include "rollout/worker_drain/worker_drain.hpp"

#include <algorithm>

#include "rollout/replace/eviction.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/inspect/pod_proxy.hpp"

namespace sparkops::rollout {
namespace {

using model::WorkerLoad;
using Intake = WorkerLoad::Intake;

class WorkerDrain : public Feature {
 public:
  explicit WorkerDrain(Rollout& rollout) : run_(rollout.run), work_(rollout.work), whole_(rollout.drainer) {
    rollout.drainer = {.check = [this](const Wave& wave) { return check(wave); },
                       .drain = [this](const Wave& wave) { return drain(wave); }};
  }

 private:
  /// What the server has just said of a wave's workers.
  struct Look {
    const api::Pod* server = nullptr;
    std::vector<api::Pod> workers;
    Time asked;
    WorkerLoad load;

    /// The work that ends once the workers get no more.
    [[nodiscard]] std::vector<std::string> yet_to_end() const {
      std::vector<std::string> names = load.ending;
      for (const WorkerLoad::Move& move : load.moves) names.push_back(move.name);
      return names;
    }
  };

  Pending check(const Wave& wave) {
    const std::optional<Look> seen = run_.options.force ? std::nullopt : look(wave);
    if (!seen) return whole_.check(wave);
    Pending wait = await_movable(*seen, std::ranges::any_of(wave, &Departure::surges));
    return wait ? wait : work_.conclude(seen->asked);
  }

  Pending drain(const Wave& wave) {
    constexpr std::chrono::seconds time_to_be_listed(2);  // Of a task that began just before the intake was closed.
    const std::optional<Look> seen = look(wave);
    if (!seen) return whole_.drain(wave);
    std::vector<std::string> losses = run_.options.force ? seen->load.awaited() : std::vector<std::string>();
    std::ranges::copy(seen->load.waived, std::back_inserter(losses));
    work_.note_losses(wave.front().uid, std::move(losses));
    if (run_.options.force) return done;
    if (Pending wait = await_movable(*seen, false)) return wait;
    if (Pending wait = close_intakes(*seen)) return wait;
    if (std::ranges::all_of(seen->load.nodes, [](const auto& node) { return node.intake == Intake::Gone; }))
      return work_.conclude(seen->asked);
    for (const WorkerLoad::Move& move : seen->load.moves) {
      if (moved_.contains(move.id)) continue;
      inspect::PodProxy access(run_.client());
      ability().move(access, *seen->server, move);
      moved_.insert(move.id);
      run_.report("Moved", "stopped " + move.name + ", so that it starts elsewhere while its sibling serves");
    }
    if (!seen->yet_to_end().empty()) return wait_for(*seen, seen->yet_to_end());
    for (const api::Pod& pod : seen->workers) {
      const auto closed = closed_since_.find(pod.meta.name);
      if (closed != closed_since_.end() && seen->asked < closed->second + time_to_be_listed)
        return Wait{.interval = Duration(500), .is_interval_fixed = true};
    }
    return work_.conclude(seen->asked);
  }

  [[nodiscard]] const model::WorkerDrain& ability() const { return *run_.current().workload->worker_drain(); }

  /// Empty where only a server with no work at all will do.
  std::optional<Look> look(const Wave& wave) {
    const judge::Reconciliation& current = run_.current();
    Look seen{.server = current.server(), .asked = run_.now()};
    if (run_.now() < unavailable_until_ || current.workload->worker_drain() == nullptr || current.operator_replaces() ||
        seen.server == nullptr || run_.scope.is_leaving(*seen.server) || seen.server->phase != api::PodPhase::Running)
      return std::nullopt;
    for (const Departure& departure : wave) {
      const api::Pod* pod = run_.snapshot().find_pod(departure.uid);
      if (departure.role != model::Role::Worker || pod == nullptr) return std::nullopt;
      seen.workers.push_back(*pod);
    }
    inspect::PodProxy access(run_.client());
    auto [load, unread] = kube::if_possible(
        [&] { return ability().load_on(access, *seen.server, seen.workers, {.actors = run_.options.end_actors}); });
    if (unread && run_.options.force) {
      work_.note_losses(wave.front().uid, {"whatever its workers ran, which could not be listed"});
      return std::nullopt;
    }
    if (unread) {
      do_without(*unread, unread->fault() == Fault::Forbidden || unread->fault() == Fault::Refused);
      return std::nullopt;
    }
    seen.load = std::move(load);
    return seen;
  }

  void do_without(const Error& why, bool is_for_good) {
    run_.reporter.note(fmt::format("the {} cannot drain a single worker, so all of its work is waited for: {}",
                                   run_.current().servers().name, why.cause()));
    unavailable_until_ = is_for_good ? Time::max() : run_.now() + std::chrono::seconds(3);
  }

  /// Waits while the workers hold something that closing their intake would not end or move.
  Pending await_movable(const Look& seen, bool is_room_coming) {
    if (!seen.load.lost.empty()) return wait_for(seen, seen.load.lost);
    if (!seen.load.crowded.empty() && !is_room_coming) return wait_for(seen, seen.load.crowded);
    // With no time to wait, a closed intake would only be left behind.
    if (run_.settings.drain_timeout == Duration::zero() && !seen.yet_to_end().empty())
      return wait_for(seen, seen.yet_to_end());
    return done;
  }

  Wait wait_for(const Look& seen, std::vector<std::string> items) {
    const std::vector<api::Pod>& workers = seen.workers;
    items.back() +=
        ", on " + (workers.size() == 1 ? workers.front().ref().brief() : text::count(workers.size(), "pod"));
    std::vector<std::string> closed;
    for (const api::Pod& pod : workers) {
      if (closed_since_.contains(pod.meta.name)) closed.push_back(pod.meta.name);
    }
    return work_.wait_for({model::Work::State::Running, std::move(items)}, seen.asked,
                          closed.empty() ? "" : "No more work is given to " + text::join(closed) + ". ");
  }

  /// Waits while any is open. Ray accepts a drain that does nothing, so only its listing is believed.
  Pending close_intakes(const Look& seen) {
    constexpr std::chrono::seconds time_to_show(3);
    Pending wait;
    std::vector<const WorkerLoad::Node*> to_close;
    for (const WorkerLoad::Node& node : seen.load.nodes) {
      // An earlier run may have closed it.
      if (node.intake == Intake::Closed) closed_since_.try_emplace(node.pod, run_.now());
      if (node.intake != Intake::Open) continue;
      wait = Wait{.interval = Duration(100), .is_interval_fixed = true};
      const auto closed = closed_since_.find(node.pod);
      if (closed == closed_since_.end() || seen.asked >= closed->second + time_to_show) to_close.push_back(&node);
    }
    if (to_close.empty()) return wait;
    // A worker that a PodDisruptionBudget then held would be idle for good.
    for (const api::Pod& pod : seen.workers) require_evictable(run_, pod.ref(), pod.meta.uid);
    for (const WorkerLoad::Node* node : to_close) {
      try {
        inspect::PodProxy access(run_.client());
        ability().close_intake(access, *seen.server, *node);
      } catch (const Error& error) {
        if (error.is_transient() || error.fault() == Fault::Interrupted) throw;
        do_without(error, true);
        return look_again();
      }
      if (closed_since_.insert_or_assign(node->pod, run_.now()).second)
        run_.report("Drained",
                    fmt::format("told the {} to give pod/{} no more work", run_.current().servers().name, node->pod));
    }
    return wait;
  }

  Run& run_;
  WorkCheck& work_;
  Drainer whole_;
  Time unavailable_until_;
  std::map<std::string, Time> closed_since_;  // By pod name.
  std::set<std::string> moved_;
};

}  // namespace

std::unique_ptr<Feature> worker_drain(Rollout& rollout) {
  return std::make_unique<WorkerDrain>(rollout);
}

}  // namespace sparkops::rollout
