#include "sim/rollout_story.hpp"

#include <algorithm>

#include "sim/servers.hpp"
#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::sim {
namespace {

bool is_new_server(const Version& pod) {
  return is_server(pod) && image_of(pod).ends_with(":b");
}

/// A stand-in that has served stays, since it may hold sessions.
bool is_leftover(const Object& object) {
  if (object->plural == "services") return json::at(object->body, "metadata.annotations").contains(api::keys::paused);
  if (object->plural == "jobs") return object->body["spec"].contains("activeDeadlineSeconds") || is_trial(*object);
  return is_stand_in(*object) && is_active(*object) && !has_served(*object);
}

}  // namespace

RolloutStory::RolloutStory(const Scenario& scenario, Cluster& cluster, Command& command, const FaultPlan& faults)
    : scenario_(scenario),
      cluster_(cluster),
      world_(cluster.world),
      faults_(faults),
      first_pods_(cluster.first_pods_left()),
      first_resource_(cluster.world.resource()) {
  rollout::Options& options = command.options;
  options.image = is({Story::Restart, Story::FewerWorkers}) ? "" : scenario_.setup.image("b");
  options.plan.may_rerun = world_.is_job() && !is({Story::NoRerun});
  if (is({Story::Settle, Story::SettleRollBack, Story::HandoverSettle, Story::HandoverSettleRollBack,
          Story::FailedStandIn}))
    options.settle = 5s;
  command.settings.strategy = config::Strategy::Restart;
  if (is({Story::Handover, Story::RoutedHandover, Story::LeftStandIn, Story::HandoverSettle, Story::HandoverRollBack,
          Story::HandoverSettleRollBack, Story::FailedStandIn}))
    hand_over(command);
  if (must_roll_back()) {
    fail_new_server(options);
  } else if (world_.has_controller()) {
    cluster_.auditor.most_new_servers = must_refuse() ? 0 : 1;
  }
  set_the_scene(command);
  cluster_.second_command = command;
  options.plan.restart = is({Story::Restart});
}

bool RolloutStory::is(std::initializer_list<Story> stories) const {
  return std::ranges::count(stories, scenario_.story) > 0;
}

bool RolloutStory::must_refuse() const {
  return is({Story::EndlessWork, Story::BadImage, Story::NoRerun});
}

bool RolloutStory::must_roll_back() const {
  return is({Story::RollBack, Story::SettleRollBack, Story::HandoverRollBack, Story::HandoverSettleRollBack,
             Story::FailedStandIn, Story::BrokenApplication});
}

void RolloutStory::hand_over(Command& command) {
  command.settings.strategy = config::Strategy::Auto;
  world_.conditions.is_work_a_session = true;
  world_.conditions.work_lasts = is({Story::Handover, Story::RoutedHandover}) ? 4s : 0s;
  // A rollback that can have no stand-in may restart the server.
  cluster_.auditor.forbids_outage = !is({Story::FailedStandIn});
}

void RolloutStory::fail_new_server(rollout::Options& options) {
  options.rollback_on_failure = true;  // The second run must go back too, though it stores nothing.
  // A rollback that was shown old pods marks the failed one, and the next run asks for its spec again.
  cluster_.auditor.allows_second_replacement =
      std::ranges::any_of(faults_, [](const auto& entry) { return entry.second == InjectedFault::StaleRead; });
  Conditions& conditions = world_.conditions;
  if (is({Story::BrokenApplication})) {
    conditions.fails_to_deploy = is_new_server;
  } else if (options.settle > 0s) {
    conditions.keeps_restarting = is_new_server;
  } else {
    conditions.crashes = is_new_server;
  }
  if (is({Story::FailedStandIn}))
    conditions.crashes = [](const Version& pod) { return is_stand_in(pod) && image_of(pod).ends_with(":a"); };
}

void RolloutStory::set_the_scene(Command& command) {
  Conditions& conditions = world_.conditions;
  switch (scenario_.story) {
    case Story::LateWork:
      conditions.late_work_lasts = 12s;
      cluster_.auditor.protects_late_work = true;
      break;
    case Story::LeftStandIn:
      conditions.stand_in_work_lasts = 24h;
      command.settings.drain_timeout = 3s;
      break;
    case Story::LiveSession:
      conditions.is_work_a_session = true;
      [[fallthrough]];
    case Story::BusyServer:
      conditions.work_lasts = 4s;
      break;
    case Story::EndlessWork:
      conditions.work_lasts = 24h;
      command.settings.drain_timeout = 3s;
      break;
    case Story::BadImage:
      // A job's trial runs no driver, so it cannot see a crash.
      command.options.image = scenario_.setup.image(world_.is_job() ? "missing" : "crashes");
      break;
    case Story::HeldOperator:
      conditions.operator_held_for = 30s;
      break;
    case Story::RoutedHandover:
      cluster_.add("ingresses", {{"metadata", {{"name", "by-hand"}}},
                                 {"spec", {{"defaultBackend", {{"service", {{"name", "demo-server"}}}}}}}});
      world_.timeline.sleep(staleness);  // A stale read must show the route too.
      conditions.stand_in_work_lasts = 21s;
      send_a_newcomer();
      break;
    case Story::ClosedNetwork:
      conditions.firewall = scenario_.setup.has_operator ? Firewall::Drops : Firewall::Rejects;
      conditions.work_lasts = 12s;
      break;
    case Story::FailedRerun:
      command.options.rollback_on_failure = conditions.fails_submission = true;
      break;
    default:
      set_the_ray_scene(command.options);
  }
}

/// The route follows late, so a session still begins on the old server a second after its Service has first changed.
void RolloutStory::send_a_newcomer() {
  world_.store.subscribe([this](const Change& change) {
    if (!change.before || !change.after || change.after->plural != "services") return;
    const Json& before = change.before->body["spec"];
    const Json& after = change.after->body["spec"];
    if (before != after && !newcomer_leaves_) {
      newcomer_leaves_ = world_.elapsed() + 4s;
      world_.timeline.after(1s, [this] { world_.conditions.work_lasts = newcomer_leaves_.value(); });
    }
    expect(before["selector"] == after["selector"] || world_.elapsed() >= newcomer_leaves_,
           "the switch cut a newcomer's session off");
  });
}

void RolloutStory::set_the_ray_scene(rollout::Options& options) {
  Conditions& conditions = world_.conditions;
  switch (scenario_.story) {
    case Story::Workers:
      options.plan.group = "cpu";
      conditions.work_lasts = 4s;
      break;
    case Story::FewerWorkers: {
      Json groups = json::at(world_.resource()->body, "spec.workerGroupSpecs");
      groups[0]["replicas"] = 1;
      cluster_.edit_spec({{"workerGroupSpecs", groups}});
      conditions.work_lasts = 2s;
      break;
    }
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
    default:
      break;
  }
}

std::vector<std::string> RolloutStory::conclude(const Run& first) {
  check_first_run(first);
  check_nothing_changed();
  // The operator's held request must have landed, or the next run could not know of it.
  world_.timeline.sleep(is({Story::HeldOperator}) ? 40s : 6s);
  if (first.result) expect(world_.servers().size() <= 1, "a run that succeeded left two servers");
  const bool has_restarted = world_.is_job() ? generation_of(*world_.resource()) > generation_of(*first_resource_)
                                             : cluster_.first_pods_left() < first_pods_;
  if (is({Story::FailedStandIn})) world_.conditions.crashes = nullptr;
  if (is({Story::LeftStandIn})) {
    expect(!first.result || world_.stand_in() != nullptr, "a stand-in with a live session is gone");
    world_.conditions.stand_in_work_lasts = 0s;
  }
  // After a refusal or a rollback the next run tells the same story again, which the episode with no fault covers.
  const bool would_repeat =
      (must_refuse() || must_roll_back()) && !is({Story::FailedStandIn}) && has_one_transient_fault(first);
  if (!would_repeat) check_outcome(cluster_.run(cluster_.second_command.value()));
  check_nothing_changed();
  if (!is({Story::FailedRerun}) && !must_refuse()) check_cluster(has_restarted);
  check_history();
  return breaches_;
}

void RolloutStory::expect(bool holds, const std::string& breach) {
  if (!holds) breaches_.push_back(breach);
}

bool RolloutStory::has_one_transient_fault(const Run& run) const {
  return faults_.size() == 1 && run.struck.size() == 1 && is_transient(run.struck.front());
}

/// One transient fault does not end a run, and Ctrl-C does not keep it from cleaning up.
void RolloutStory::check_first_run(const Run& run) {
  if (faults_.empty() || has_one_transient_fault(run)) check_outcome(run);
  const bool was_only_interrupted = faults_.size() == 1 && run.struck == std::vector{InjectedFault::Interrupt};
  if (!faults_.empty() && !was_only_interrupted) return;
  for (const auto& [key, object] : run.cluster_at_end.objects)
    expect(!is_leftover(object), fmt::format("run {} left {}/{} behind", run.number, object->plural, object->name));
}

void RolloutStory::check_outcome(const Run& run) {
  bool is_right = run.result.has_value();
  if (must_refuse()) is_right = run.error && run.error->fault() == Fault::Refused;
  if (is({Story::FailedRerun})) is_right = run.error && run.error->fault() == Fault::Failed;
  if (must_roll_back()) {
    const Object resource = run.cluster_at_end.get(first_resource_->plural, first_resource_->name);
    const std::vector<Json> revisions = revisions_in(history_secret(run.cluster_at_end));
    const bool is_back = !text::contains(json::dump(resource->body["spec"]), run.command.options.image) &&
                         !revisions.empty() && revisions.back()["outcome"] == "Succeeded";
    const bool may_give_up = is({Story::FailedStandIn}) && world_.conditions.crashes;
    is_right = run.error && (may_give_up || (run.error->fault() == Fault::Failed && is_back));
  }
  const std::string ending = run.error ? run.error->cause() : run.result ? "it succeeded" : "it crashed";
  expect(is_right, fmt::format("run {} did not finish as it should: {}", run.number, ending));
}

void RolloutStory::check_nothing_changed() {
  if (!must_refuse()) return;
  expect(world_.resource()->body["spec"] == first_resource_->body["spec"], "a spec that was refused is stored");
  // A job's pods end by themselves.
  if (!world_.is_job()) expect(cluster_.first_pods_left() == first_pods_, "a pod that served was removed");
}

void RolloutStory::check_cluster(bool has_restarted) {
  const rollout::Options& options = cluster_.second_command.value().options;
  // A controller may go on after the run, as a job's driver does with its executors.
  if (world_.has_controller()) world_.timeline.sleep(6s);
  if (world_.is_job() && is({Story::Restart}) && !has_restarted) return;
  std::vector<std::string> tags(static_cast<std::size_t>(first_pods_),
                                options.image.empty() || must_roll_back() ? "a" : "b");
  if (!options.plan.group.empty()) tags.front() = "a";
  if (is({Story::FewerWorkers})) tags.pop_back();
  const std::vector<Object> servers = world_.servers();
  expect(cluster_.tags() == tags && servers.size() == 1 && is_ready(*servers.front()),
         "the pods are not those that were asked for");
  expect(std::ranges::none_of(world_.store.now().list("services"), is_leftover), "a Service is left paused");
  const auto stands_in = [](const Object& job) { return is_stand_in(*job); };
  expect(std::ranges::none_of(world_.store.now().list("jobs"), stands_in), "a stand-in's Job is left");
  if (is({Story::Restore}) && servers.size() == 1) {
    expect(has_application(world_, *servers.front()), "the Serve application is lost");
    expect(!json::at(world_.resource()->body, "metadata.annotations").contains(api::keys::lost_applications),
           "a loss is still recorded");
  }
  if (is({Story::Restart}) && has_restarted) expect(cluster_.first_pods_left() == 0, "a restart was left half done");
}

void RolloutStory::check_history() {
  // A controller's restart is recorded after its spec is stored, so a run that is cut off in between records nothing.
  const auto was_cut_off = [](const Run& run) { return run.was_killed() || run.pauses > 0; };
  if (is({Story::Restart}) && world_.has_controller() && std::ranges::any_of(cluster_.runs(), was_cut_off)) return;
  const auto is_new = [&](const Object& pod) { return !world_.was_there_at_first(*pod); };
  if (std::ranges::none_of(world_.pods(), is_new) && !is({Story::FailedRerun})) return;
  const std::vector<Json> revisions = cluster_.revisions();
  const bool tells = !revisions.empty() &&
                     revisions.back()["outcome"] == (is({Story::FailedRerun}) ? "Failed" : "Succeeded") &&
                     parse_time(json::text(revisions.back(), "time")) >= world_.began;
  expect(tells, "the history does not end with what was rolled out");
}

}  // namespace sparkops::sim
