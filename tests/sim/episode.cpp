#include "sim/episode.hpp"

#include <algorithm>
#include <random>

#include "sim/drain_story.hpp"
#include "sim/route_story.hpp"
#include "sim/suspend_story.hpp"
#include "sparkops/base/format.hpp"

namespace sparkops::sim {
namespace {

class Episode {
 public:
  Episode(Seed seed, std::ostream* trace)
      : random_(seed),
        scenario_(scenarios().at(seed < first_random_seed ? seed / 10'000 : random_() % scenarios().size())),
        cluster_(scenario_.setup, trace) {
    if (seed >= first_random_seed) {
      draw_conditions_and_faults();
    } else if (const auto request = static_cast<int>(seed / 10 % 1000); request != no_request) {
      faults_[request] = static_cast<InjectedFault>(seed % 10);
    }
    if (SuspendStory::tells(scenario_.story)) {
      suspend_story_.emplace(scenario_.story, cluster_, command_, faults_);
    } else if (DrainStory::tells(scenario_.story)) {
      drain_story_.emplace(scenario_.story, cluster_, command_, faults_);
    } else if (RouteStory::tells(scenario_.story)) {
      route_story_.emplace(scenario_.story, cluster_, command_);
    } else {
      rollout_story_.emplace(scenario_, cluster_, command_, faults_);
    }
  }

  Report play() {
    command_.faults = [this](int number, const Call&) {
      return faults_.contains(number) ? std::optional(faults_.at(number)) : std::nullopt;
    };
    const Run& first = cluster_.run(command_);
    Report report{title(), conclude(first)};
    std::ranges::copy(cluster_.auditor.breaches(), std::back_inserter(report.breaches));
    return report;
  }

  void visit_requests(const std::function<void(const Call&, const World&)>& visit) {
    command_.faults = [&](int, const Call& call) {
      visit(call, cluster_.world);
      return std::nullopt;
    };
    cluster_.run(command_);
  }

 private:
  std::vector<std::string> conclude(const Run& first) {
    if (suspend_story_) return suspend_story_->conclude(first);
    if (drain_story_) return drain_story_->conclude(first);
    return route_story_ ? route_story_->conclude(first) : rollout_story_.value().conclude(first);
  }

  [[nodiscard]] std::string title() const {
    std::string title = scenario_.str();
    for (const auto& [request, fault] : faults_) title += fmt::format(", {} at #{}", name_of(fault), request);
    return title;
  }

  Duration one_of(std::initializer_list<Duration> choices) { return choices.begin()[random_() % choices.size()]; }

  void draw_conditions_and_faults() {
    constexpr std::uint64_t usual_requests = 130;
    Conditions& conditions = cluster_.world.conditions;
    conditions.operator_delay = one_of({50ms, 50ms, 700ms, 5s});
    for (Node& node : conditions.nodes) {
      node.kubelet_delay = one_of({100ms, 100ms, 2s});
      node.cpu = "120m";  // Room for two pods.
    }
    for (auto count = 2 + random_() % 3; count > 0; --count) {
      const auto request = static_cast<int>(random_() % usual_requests);
      faults_[request] = static_cast<InjectedFault>(random_() % fault_names.size());
    }
  }

  std::mt19937_64 random_;
  Scenario scenario_;
  Cluster cluster_;
  Command command_;
  FaultPlan faults_;
  std::optional<RolloutStory> rollout_story_;
  std::optional<RouteStory> route_story_;
  std::optional<DrainStory> drain_story_;
  std::optional<SuspendStory> suspend_story_;
};

}  // namespace

Seed sweep_seed(std::size_t scenario, int request, InjectedFault fault) {
  return scenario * 10'000 + static_cast<Seed>(request) * 10 + static_cast<Seed>(fault);
}

Report play(Seed seed, std::ostream* trace) {
  return Episode(seed, trace).play();
}

void visit_requests(std::size_t scenario, const std::function<void(const Call&, const World&)>& visit) {
  Episode(sweep_seed(scenario, no_request, {}), nullptr).visit_requests(visit);
}

}  // namespace sparkops::sim
