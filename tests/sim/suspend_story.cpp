#include "sim/suspend_story.hpp"

#include <algorithm>

#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"

namespace sparkops::sim {
namespace {

bool has_annotation(const Object& object, const char* key) {
  return json::at(object->body, "metadata.annotations").contains(key);
}

}  // namespace

SuspendStory::SuspendStory(Story story, Cluster& cluster, Command& command, const FaultPlan& faults)
    : story_(story),
      cluster_(cluster),
      world_(cluster.world),
      faults_(faults),
      first_tags_(cluster.tags()),
      first_spec_(world_.resource()->body["spec"]) {
  command.options.goal = rollout::Goal::Suspend;
  cluster_.auditor.protects_late_work = true;
  if (story == Story::SuspendLateWork) {
    command.options.idle_for = 10min;
    send_work_at_the_last_moment();
  }
  if (story == Story::Resume) {
    expect(cluster_.run(command).result.has_value(), "it could not be suspended");
    command.options.goal = rollout::Goal::Resume;
  }
  world_.timeline.sleep(staleness);  // A stale read must show the scene too.
  if (story == Story::Suspend) world_.conditions.work_lasts = world_.elapsed() + 4s;
  cluster_.second_command = command;
}

void SuspendStory::add_route() {
  const Json port = {{"name", "clients"}, {"port", 80}, {"targetPort", 8265}};
  cluster_.add("services", {{"metadata", {{"name", "by-hand"}}},
                            {"spec", {{"selector", world_.servers().at(0)->labels}, {"ports", {port}}}}});
  cluster_.add("ingresses", {{"metadata", {{"name", "by-hand"}}},
                             {"spec", {{"defaultBackend", {{"service", {{"name", "by-hand"}}}}}}}});
}

/// Where we evict the server, work comes as the spec is written. Otherwise it comes a second after the route's pause,
/// which the route follows late. It never ends.
void SuspendStory::send_work_at_the_last_moment() {
  const bool is_evicted = world_.workload == Workload::Connect || !world_.conditions.operator_runs;
  if (!is_evicted) add_route();
  world_.store.subscribe([this, is_evicted](const Change& change) {
    const std::string_view watched = is_evicted ? world_.kind.info().type.plural : "services";
    if (change.before && change.after && change.after->plural == watched &&
        change.before->body["spec"] != change.after->body["spec"])
      world_.timeline.after(is_evicted ? 0s : 1s, [this] { world_.conditions.work_lasts = 24h; });
  });
}

std::vector<std::string> SuspendStory::conclude(const Run& first) {
  if (faults_.empty() || (faults_.size() == 1 && first.struck.size() == 1 && is_transient(first.struck.front())))
    check_outcome(first);
  world_.timeline.sleep(6s);
  check_outcome(cluster_.run(cluster_.second_command.value()));
  world_.timeline.sleep(10s);
  expect(std::ranges::none_of(world_.store.now().list("services"),
                              [](const Object& service) { return has_annotation(service, api::keys::paused); }),
         "a Service is left paused");
  story_ == Story::Suspend ? check_stopped() : check_serving();
  return breaches_;
}

void SuspendStory::expect(bool holds, const std::string& breach) {
  if (!holds) breaches_.push_back(breach);
}

void SuspendStory::check_outcome(const Run& run) {
  expect(run.result.has_value(),
         fmt::format("run {} did not finish: {}", run.number, run.error ? run.error->cause() : "it crashed"));
  if (!run.result) return;
  const std::vector<Object> pods = run.cluster_at_end.list("pods");
  if (run.result->outcome == rollout::Outcome::Resumed)
    expect(std::ranges::any_of(pods, [](const Object& pod) { return is_server(*pod) && is_ready(*pod); }),
           fmt::format("run {} says that it serves, and no server is Ready", run.number));
  if (run.result->outcome == rollout::Outcome::Suspended)
    expect(std::ranges::none_of(pods, [](const Object& pod) { return is_server(*pod) && is_ready(*pod); }),
           fmt::format("run {} says that it is suspended, and a server is Ready", run.number));
}

void SuspendStory::check_stopped() {
  const auto is_on_node = [](const Object& pod) { return !json::text(pod->body, "spec.nodeName").empty(); };
  expect(std::ranges::none_of(world_.store.now().list("pods"), is_on_node), "a pod is left on a node");
  expect(has_annotation(world_.resource(), api::keys::suspended), "nothing records who suspended it");
}

void SuspendStory::check_serving() {
  const std::vector<Object> servers = world_.servers();
  expect(cluster_.tags() == first_tags_ && servers.size() == 1 && is_ready(*servers.front()), "it does not serve");
  expect(world_.resource()->body["spec"] == first_spec_, "its spec is not what it was");
  if (story_ == Story::Resume)
    expect(!has_annotation(world_.resource(), api::keys::suspended), "a suspension is still on record");
}

}  // namespace sparkops::sim
