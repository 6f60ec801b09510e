#include <algorithm>

#include "sim/controllers.hpp"
#include "sparkops/api/names.hpp"
#include "sparkops/base/quantity.hpp"

namespace sparkops::sim {
namespace {

Quantity cpu_request(const Version& pod) {
  Quantity sum;
  for (const Json& container : json::list(pod.body, "spec.containers")) {
    const auto limit = Quantity::from_json(json::at(container, "resources.limits.cpu"));
    sum = sum + Quantity::from_json(json::at(container, "resources.requests.cpu")).value_or(limit.value_or(Quantity()));
  }
  return sum;
}

/// Takes one pod from the scheduler's queue to Ready. Each stage does nothing once the pod is being deleted.
class PodLife {
 public:
  PodLife(World& world, Object pod) : world_(&world), pod_(std::move(pod)) {}

  void then(Duration delay, void (PodLife::*stage)()) const {
    world_->timeline.after(delay, [life = *this, stage]() mutable {
      life.pod_ = life.world_->store.latest(life.pod_);
      if (life.pod_ && !life.pod_->is_deleting) (life.*stage)();
    });
  }

  void schedule() {
    const bool is_gated = world_->elapsed() < conditions().gates_lift_after || spec().contains("schedulingGates");
    const auto node = std::ranges::find_if(conditions().nodes, [&](const Node& one) { return fits(one); });
    if (is_gated || node == conditions().nodes.end()) {
      const Json condition = {{"type", "PodScheduled"},
                              {"status", "False"},
                              {"reason", is_gated ? "SchedulingGated" : "Unschedulable"},
                              {"message", "0/3 nodes are available"}};
      world_->store.patch(pod_, {{"status", {{"phase", "Pending"}, {"conditions", {condition}}}}}, "");
      return then(5s, &PodLife::schedule);
    }
    kubelet_delay_ = node->kubelet_delay;
    Json bound = status("Pending", {{"waiting", {{"reason", "ContainerCreating"}}}}, false);
    bound["spec"]["nodeName"] = node->name;
    world_->store.patch(pod_, bound, "");
    then(kubelet_delay_, &PodLife::pull);
  }

 private:
  [[nodiscard]] const Conditions& conditions() const { return world_->conditions; }
  [[nodiscard]] const Json& spec() const { return pod_->body["spec"]; }
  [[nodiscard]] const Json& container() const { return spec()["containers"][0]; }
  [[nodiscard]] bool is(const PodTest& test) const { return test && test(*pod_); }

  [[nodiscard]] bool fits(const Node& node) const {
    if (world_->elapsed() < node.joins_after || node.is_cordoned ||
        !std::ranges::includes(node.labels, json::string_map(spec(), "nodeSelector")))
      return false;
    std::vector<Object> neighbours = world_->store.now().list("pods");
    std::erase_if(neighbours, [&](const Object& pod) { return json::text(pod->body, "spec.nodeName") != node.name; });
    for (const Json& term : json::list(spec(), "affinity.podAffinity.requiredDuringSchedulingIgnoredDuringExecution")) {
      if (std::ranges::none_of(neighbours,
                               [&](const Object& pod) { return api::selects(term["labelSelector"], pod->labels); }))
        return false;
    }
    Quantity requested = cpu_request(*pod_);
    for (const Object& pod : neighbours) requested = requested + cpu_request(*pod);
    return requested <= Quantity::parse(node.cpu).value();
  }

  [[nodiscard]] Json status(const std::string& phase, const Json& state, bool ready, int restarts = 0) const {
    Json one = {{"name", container()["name"]}, {"ready", ready}, {"restartCount", restarts}, {"state", state}};
    if (restarts > 0) one["lastState"]["terminated"]["exitCode"] = 1;
    const Json condition = {{"type", "Ready"},
                            {"status", ready ? "True" : "False"},
                            {"lastTransitionTime", format_micro_time(world_->timeline.now())}};
    return {{"status",
             {{"phase", phase}, {"podIP", "10.0.0.1"}, {"conditions", {condition}}, {"containerStatuses", {one}}}}};
  }

  void report(const std::string& phase, const Json& state, bool ready = false, int restarts = 0) const {
    world_->store.patch(pod_, status(phase, state, ready, restarts), "");
  }

  void pull() {
    const bool is_missing = image_of(*pod_).ends_with(":missing");
    if (is_missing || pulls_++ < conditions().failed_pulls) {
      const std::string cause = is_missing ? "not found" : "unexpected status: 503 Service Unavailable";
      report("Pending",
             {{"waiting", {{"reason", "ErrImagePull"}, {"message", "failed to resolve reference: " + cause}}}});
      return then(10s, &PodLife::pull);
    }
    // The trial of an image runs a short command, and no server.
    if (container()["name"] == "trial") return report("Succeeded", {{"terminated", {{"exitCode", 0}}}});
    const bool has_probes = container().contains("readinessProbe") || container().contains("startupProbe");
    report("Running", {{"running", {{"startedAt", format_micro_time(world_->timeline.now())}}}}, !has_probes);
    then(time_to_boot, &PodLife::boot);
  }

  void boot() {
    if (!image_of(*pod_).ends_with(":crashes") && !is(conditions().crashes)) {
      if (!is_ready(*pod_) && !is(conditions().fails_probes)) then(kubelet_delay_, &PodLife::pass_probes);
      if (is(conditions().keeps_restarting)) then(3s, &PodLife::restart);
    } else if (json::text(spec(), "restartPolicy") == "Never") {
      report("Failed", {{"terminated", {{"exitCode", 1}, {"reason", "Error"}}}});
    } else {
      report("Running", {{"waiting", {{"reason", "CrashLoopBackOff"}}}}, false, 1);
    }
  }

  void pass_probes() { report("Running", pod_->body["status"]["containerStatuses"][0]["state"], true); }

  void restart() {
    report("Running", pod_->body["status"]["containerStatuses"][0]["state"], true, ++restarts_);
    then(3s, &PodLife::restart);
  }

  World* world_;
  Object pod_;
  Duration kubelet_delay_{};
  int pulls_ = 0;
  int restarts_ = 0;
};

Duration time_to_stop(const World& world, const Version& pod) {
  const auto node = std::ranges::find(world.conditions.nodes, json::text(pod.body, "spec.nodeName"), &Node::name);
  return node->kubelet_delay + 200ms;
}

}  // namespace

void start_nodes(World& world) {
  world.store.subscribe([&world](const Change& change) {
    const Object pod = change.after;
    if (!pod || pod->plural != "pods") return;
    if (!change.before) return PodLife(world, pod).then(10ms, &PodLife::schedule);
    if (pod->is_deleting && !change.before->is_deleting && !world.is_on_dead_node(*pod))
      world.timeline.after(time_to_stop(world, *pod), [&world, pod] { world.store.erase(pod); });
  });
}

}  // namespace sparkops::sim
