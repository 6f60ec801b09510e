#include "sim/episode.hpp"

#include <algorithm>
#include <random>

#include "sim/route_story.hpp"
#include "sim/servers.hpp"
#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"

namespace sparkops::sim {
namespace {

constexpr std::array story_names{"a new image",
                                 "a busy server",
                                 "endless work",
                                 "a bad image",
                                 "a restart",
                                 "a rollback",
                                 "a group's image",
                                 "fewer workers",
                                 "a held operator",
                                 "a handover",
                                 "a handover behind a route",
                                 "busy workers",
                                 "a surge",
                                 "a Serve application",
                                 "a settling time",
                                 "a closed network",
                                 "a route with a token",
                                 "a route whose login is taken out",
                                 "a route that is open",
                                 "a route that is taken down",
                                 "a route with an external login",
                                 "a route whose external login is dropped"};

class Episode {
 public:
  Episode(Seed seed, std::ostream* trace)
      : random_(seed),
        scenario_(scenarios().at(seed < first_random_seed ? seed / 10'000 : random_() % scenarios().size())),
        cluster_(scenario_.setup, trace),
        first_pods_(cluster_.first_pods_left()) {
    if (seed < first_random_seed) {
      faults_[static_cast<int>(seed / 10 % 1000)] = static_cast<InjectedFault>(seed % 10);
    } else {
      draw_a_bad_day();
    }
    if (RouteStory::tells(scenario_.story)) route_story_.emplace(scenario_.story, cluster_, command_);
    if (!route_story_) set_the_scene();
  }

  const Run& run_with_faults() {
    Command command = command_;
    command.faults = [this](int number, const Call&) {
      return faults_.contains(number) ? std::optional(faults_.at(number)) : std::nullopt;
    };
    return cluster_.run(std::move(command));
  }

  Report play() {
    const Run& first = run_with_faults();
    if (route_story_) return finish_route_story(first);
    check_patience(first);
    if (must_refuse()) expect(cluster_.first_pods_left() == first_pods_, "a pod that served was removed");
    // The operator's held request must have landed, or the next run could not know of it.
    cluster_.world.timeline.sleep(scenario_.story == Story::HeldOperator ? 40s : 6s);
    if (first.result) expect(cluster_.world.servers().size() <= 1, "a run that succeeded left two servers");
    const bool has_restarted = cluster_.first_pods_left() < first_pods_;
    check_outcome(cluster_.run(cluster_.second_command.value()));
    check_cluster(has_restarted);
    check_history();
    std::ranges::copy(cluster_.auditor.breaches(), std::back_inserter(breaches_));
    return {title(), breaches_};
  }

 private:
  Report finish_route_story(const Run& first) {
    cluster_.world.timeline.sleep(20s);
    const Run& second = cluster_.run(cluster_.second_command.value());
    expect(second.result.has_value(), "the next run did not finish: " + second.output());
    for (const auto& breaches : {route_story_.value().conclude(first), cluster_.auditor.breaches()})
      std::ranges::copy(breaches, std::back_inserter(breaches_));
    return {title(), breaches_};
  }

  [[nodiscard]] bool must_refuse() const {
    return scenario_.story == Story::EndlessWork || scenario_.story == Story::BadImage;
  }
  void expect(bool holds, const std::string& breach) {
    if (!holds) breaches_.push_back(breach);
  }

  [[nodiscard]] std::string title() const {
    std::string title = scenario_.str();
    for (const auto& [request, fault] : faults_) {
      if (request != no_request)
        title += fmt::format(", {} at #{}", fault_names.at(static_cast<std::size_t>(fault)), request);
    }
    return title;
  }

  Duration one_of(std::initializer_list<Duration> choices) { return choices.begin()[random_() % choices.size()]; }

  void draw_a_bad_day() {
    constexpr std::uint64_t usual_requests = 130;
    Conditions& conditions = cluster_.world.conditions;
    conditions.operator_delay = one_of({50ms, 50ms, 700ms, 5s});
    for (Node& node : conditions.nodes) {
      node.kubelet_delay = one_of({100ms, 100ms, 2s});
      node.cpu = "120m";  // Two pods.
    }
    for (auto count = 2 + random_() % 3; count > 0; --count) {
      const auto request = static_cast<int>(random_() % usual_requests);
      faults_[request] = static_cast<InjectedFault>(random_() % fault_names.size());
    }
  }

  void set_the_scene() {
    Conditions& conditions = cluster_.world.conditions;
    rollout::Options& options = command_.options;
    options.image = scenario_.setup.image("b");
    switch (scenario_.story) {
      case Story::NewImage:
        break;
      case Story::Workers:
        options.plan.group = "cpu";
        [[fallthrough]];
      case Story::BusyServer:
        conditions.work_lasts = 4s;
        break;
      case Story::EndlessWork:
        conditions.work_lasts = 24h;
        command_.settings.drain_timeout = 3s;
        break;
      case Story::BadImage:
        options.image = scenario_.setup.image("crashes");
        break;
      case Story::RollBack:
        options.rollback_on_failure = true;  // The second run must go back too, though it stores nothing.
        // A rollback that was shown old pods marks the failed one, and the next run asks for its spec again.
        cluster_.auditor.allows_second_replacement =
            std::ranges::any_of(faults_, [](const auto& entry) { return entry.second == InjectedFault::StaleRead; });
        conditions.crashes = [](const Version& pod) { return is_server(pod) && image_of(pod).ends_with(":b"); };
        break;
      case Story::FewerWorkers: {
        Json groups = json::at(cluster_.world.resource()->body, "spec.workerGroupSpecs");
        groups[0]["replicas"] = 1;
        cluster_.edit_spec({{"workerGroupSpecs", groups}});
        conditions.work_lasts = 2s;
        [[fallthrough]];
      }
      case Story::Restart:
        options.image.clear();
        break;
      case Story::HeldOperator:
        conditions.operator_held_for = 30s;
        break;
      case Story::RoutedHandover:
        cluster_.add("ingresses", {{"metadata", {{"name", "by-hand"}}},
                                   {"spec", {{"defaultBackend", {{"service", {{"name", "demo-server"}}}}}}}});
        [[fallthrough]];
      case Story::Handover:
        command_.settings.strategy = cluster::Strategy::Handover;
        conditions.work_lasts = 4s;
        cluster_.auditor.forbids_outage = true;
        break;
      case Story::Surge:
        options.plan.max_surge = {1, false};
        options.plan.max_unavailable = {0};
        cluster_.auditor.fewest_workers = 2;
        [[fallthrough]];
      case Story::BusyWorkers:
        options.plan.group = "cpu";
        conditions.work_lasts = 24h;
        conditions.actor_lasts = 3s;
        break;
      case Story::Restore:
        options.restore_serve = conditions.has_application = true;
        break;
      case Story::ClosedNetwork:
        conditions.firewall = scenario_.setup.has_operator ? Firewall::Drops : Firewall::Rejects;
        conditions.work_lasts = 12s;
        break;
      case Story::Settle:
        options.settle = 5s;
        break;
      default:
        throw std::logic_error("RouteStory sets that scene");
    }
    cluster_.second_command = command_;
    options.plan.restart = scenario_.story == Story::Restart;
  }

  /// One fault that passes by itself does not end a run.
  void check_patience(const Run& run) {
    const auto ends_it = [](InjectedFault fault) {
      return fault == InjectedFault::Kill || fault == InjectedFault::Interrupt || fault == InjectedFault::Pause ||
             fault == InjectedFault::StaleRead;
    };
    const bool is_undisturbed = faults_.begin()->first == no_request;
    if (is_undisturbed || (faults_.size() == 1 && run.struck.size() == 1 && !ends_it(run.struck.front())))
      check_outcome(run);
  }

  void check_outcome(const Run& run) {
    const std::string ending = run.error ? run.error->cause() : "it succeeded";
    bool is_right = run.result.has_value();
    if (must_refuse()) is_right = run.error && run.error->fault() == Fault::Refused;
    if (scenario_.story == Story::RollBack) is_right = ending.starts_with("the rollout failed, and revision");
    expect(is_right, fmt::format("run {} did not finish as it should: {}", run.number, ending));
  }

  void check_cluster(bool has_restarted) {
    const bool keeps_image = command_.options.image.empty() || must_refuse() || scenario_.story == Story::RollBack;
    std::vector<std::string> tags(static_cast<std::size_t>(first_pods_), keeps_image ? "a" : "b");
    if (!command_.options.plan.group.empty()) tags.front() = "a";
    if (scenario_.story == Story::FewerWorkers) tags.pop_back();
    const World& world = cluster_.world;
    expect(cluster_.tags() == tags && world.servers().size() == 1 && is_ready(*world.servers().front()),
           "the pods are not those that were asked for");
    if (must_refuse()) expect(cluster_.first_pods_left() == first_pods_, "a pod that served was removed");
    if (scenario_.story == Story::Restore && world.servers().size() == 1) {
      expect(has_application(world, *world.servers().front()), "the Serve application is lost");
      expect(!json::at(world.resource()->body, "metadata.annotations").contains(api::keys::lost_applications),
             "a loss is still recorded");
    }
    if (scenario_.story == Story::Restart && has_restarted)
      expect(cluster_.first_pods_left() == 0, "a restart was left half done");
  }

  void check_history() {
    const std::vector<Json> revisions = cluster_.revisions();
    if (cluster_.first_pods_left() == first_pods_ || scenario_.story == Story::FewerWorkers) return;
    const bool tells = !revisions.empty() && revisions.back()["outcome"] == "Succeeded" &&
                       parse_time(json::text(revisions.back(), "time")) >= cluster_.world.began;
    expect(tells, "the history does not end with what was rolled out");
  }

  std::mt19937_64 random_;
  Scenario scenario_;
  Cluster cluster_;
  int first_pods_;
  Command command_;
  std::optional<RouteStory> route_story_;
  std::map<int, InjectedFault> faults_;
  std::vector<std::string> breaches_;
};

std::vector<Scenario> all_scenarios() {
  std::vector<Scenario> all;
  for (const Workload workload : {Workload::Ray, Workload::Connect, Workload::Apache}) {
    for (const bool has_operator : {true, false}) {
      std::vector stories{Story::NewImage, Story::BusyServer, Story::EndlessWork,
                          Story::BadImage, Story::Restart,    Story::RollBack};
      if (workload == Workload::Ray) stories.push_back(Story::Workers);
      if (workload == Workload::Ray && !has_operator) stories.push_back(Story::FewerWorkers);
      if (workload != Workload::Apache && has_operator) stories.push_back(Story::HeldOperator);
      for (const Story story : stories) all.push_back({{workload, has_operator}, story});
    }
  }
  for (const bool has_operator : {true, false}) {
    for (const Story story : {Story::Handover, Story::RoutedHandover, Story::Settle})
      all.push_back({{Workload::Connect, has_operator}, story});
    for (const Story story : {Story::BusyWorkers, Story::Surge, Story::Restore})
      all.push_back({{Workload::Ray, has_operator}, story});
  }
  for (const Setup setup : {Setup{Workload::Connect, true}, Setup{Workload::Ray, false}})
    all.push_back({setup, Story::ClosedNetwork});
  all.push_back({{Workload::Ray, false}, Story::TokenLogin});
  for (const Story story : {Story::TokenLogin, Story::LoginTakenOut, Story::OpenRoute, Story::Unexpose,
                            Story::ExternalLogin, Story::ExternalLoginDropped})
    all.push_back({{Workload::Ray, true}, story});
  return all;
}

}  // namespace

std::string Scenario::str() const {
  return fmt::format("{}, {}", setup.str(), story_names.at(static_cast<std::size_t>(story)));
}

const std::vector<Scenario>& scenarios() {
  static const std::vector<Scenario> all = all_scenarios();
  return all;
}

Seed sweep_seed(std::size_t scenario, int request, InjectedFault fault) {
  return scenario * 10'000 + static_cast<Seed>(request) * 10 + static_cast<Seed>(fault);
}

std::vector<Seed> sweep_of(std::size_t scenario) {
  std::vector<Seed> seeds{sweep_seed(scenario, no_request, {})};
  Episode undisturbed(seeds.front(), nullptr);
  int request = 0;
  for (const bool is_read : undisturbed.run_with_faults().is_read) {
    for (std::size_t index = 0; index < fault_names.size(); ++index) {
      const auto fault = static_cast<InjectedFault>(index);
      if (is_read || fault != InjectedFault::StaleRead) seeds.push_back(sweep_seed(scenario, request, fault));
    }
    ++request;
  }
  return seeds;
}

Report play(Seed seed, std::ostream* trace) {
  return Episode(seed, trace).play();
}

}  // namespace sparkops::sim
