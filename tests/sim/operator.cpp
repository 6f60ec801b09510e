#include <algorithm>

#include "sim/controllers.hpp"
#include "sim/operators.hpp"
#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::sim {
namespace {

Object as_the_operator_sees_it(const World& world) {
  const Duration lag = world.conditions.operator_lag;
  if (lag == 0s) return world.resource();
  return world.store.as_of(world.timeline.now() - lag).get(world.resource()->plural, world.resource()->name);
}

/// The work queue of the kind's operator or controller.
class Operator : public std::enable_shared_from_this<Operator> {
 public:
  explicit Operator(World& world) : world_(world) {}

  void enqueue() {
    if (!world_.conditions.operator_runs || std::exchange(is_queued_, true)) return;
    world_.timeline.after(world_.conditions.operator_delay, [self = shared_from_this()] {
      self->is_queued_ = false;
      if (self->world_.conditions.operator_runs && !self->is_held_) self->reconcile();
    });
  }

 private:
  static constexpr const char* manager = "operator";

  void reconcile() {
    if (const RequeueAfter delay = reconcile(as_the_operator_sees_it(world_)))
      world_.timeline.after(*delay, [self = shared_from_this()] { self->enqueue(); });
  }

  RequeueAfter reconcile(const Object& resource) {
    switch (world_.workload) {
      case Workload::Apache:
        return reconcile_apache_application(world_, resource);
      case Workload::Kubeflow:
        return reconcile_kubeflow_application(world_, resource);
      case Workload::Deployment:
      case Workload::RollingDeployment:
        return reconcile_deployment(world_, resource);
      case Workload::RayService:
        return reconcile_ray_service(world_, resource);
      case Workload::Ray:
      case Workload::Connect:
        create_what_is_missing(resource);
    }
    return std::nullopt;
  }

  /// The operators of RayCluster and SparkConnect never replace a pod that is there.
  void create_what_is_missing(const Object& resource) {
    const model::Desired& blueprint = blueprint_of(world_, *resource);
    create_objects(world_, blueprint, *resource, manager);
    const std::vector<Object> pods = world_.pods();
    const auto servers = std::ranges::count_if(pods, [](const Object& pod) { return is_server(*pod); });
    const bool is_suspended = blueprint.pods.front().replicas == 0;
    if (is_suspended && world_.workload == Workload::Ray) {
      for (const Object& pod : pods) world_.store.remove(pod);
      return;
    }
    if (servers > 1) return;  // KubeRay stops reconciling a cluster that has two heads.
    if (servers == 0) create_server(resource, blueprint.pods.front());
    for (const model::PodTemplate& group : blueprint.pods) {
      if (group.role == model::Role::Worker && !is_held_) scale(resource, group, pods);
    }
    const auto ready = std::ranges::count_if(pods, [](const Object& pod) { return is_ready(*pod); });
    world_.store.patch(resource, {{"status", {{"readyPods", ready}}}}, manager);
  }

  void create_server(const Object& resource, const model::PodTemplate& server) {
    const Duration hold = std::exchange(world_.conditions.operator_held_for, 0s);
    Json pod = server.pod;
    if (const Json& gates = json::at(resource->body, "spec.server.template.spec.schedulingGates"); !gates.is_null())
      pod["spec"]["schedulingGates"] = gates;
    if (hold == 0s) return static_cast<void>(create_pod(world_, std::move(pod), *resource, manager));
    is_held_ = true;
    world_.timeline.after(hold, [self = shared_from_this(), resource, &server] {
      self->is_held_ = false;
      create_pod(self->world_, server.pod, *resource, manager);
      self->enqueue();
    });
  }

  void scale(const Object& resource, const model::PodTemplate& group, std::vector<Object> pods) {
    std::erase_if(pods, [&](const Object& pod) { return pod->label("ray.io/group") != group.set || pod->is_deleting; });
    for (auto count = std::ssize(pods); count < group.replicas; ++count)
      create_pod(world_, group.pod, *resource, manager);
    for (; std::ssize(pods) > group.replicas; pods.pop_back()) world_.store.remove(pods.back());
  }

  World& world_;
  bool is_queued_ = false;
  bool is_held_ = false;
};

void start_executors(World& world, const Object& driver, const Json& executor, int replicas) {
  const Object present = world.store.latest(driver);
  if (!present || !is_active(*present)) return;
  if (!has_booted(*present, world.timeline.now()))
    return world.timeline.after(
        time_to_boot, [&world, driver, executor, replicas] { start_executors(world, driver, executor, replicas); });
  for (int count = 0; count < replicas; ++count) create_pod(world, executor, *driver, "fabric8-kubernetes-client");
}

/// A trial's driver starts an executor only if its settings give that executor the trial's label.
void start_trial_executor(World& world, const Object& driver) {
  if (!text::contains(driver->text, fmt::format("spark.kubernetes.executor.label.{}=", api::keys::trial))) return;
  Json executor = blueprint_of(world, *world.resource()).pods.back().pod;
  executor["metadata"] = {{"namespace", json::text(driver->body, "metadata.namespace")},
                          {"generateName", "trial-exec-"},
                          {"labels", {{api::keys::trial, driver->label(api::keys::trial)}}}};
  executor["spec"]["containers"][0]["image"] = image_of(*driver);
  start_executors(world, driver, executor, 1);
}

void start_driver(World& world, const Object& driver) {
  const model::PodTemplate& executors = blueprint_of(world, *as_the_operator_sees_it(world)).pods.back();
  if (executors.role != model::Role::Executor || driver->body["spec"].contains("schedulingGates")) return;
  Json executor = executors.pod;
  if (is_stand_in(*driver)) {
    executor["metadata"]["generateName"] = driver->name + "-exec-";
    executor["metadata"]["labels"][api::keys::stand_in] = "executor";
  }
  if (is_stand_in(*driver) || world.has_controller()) executor["spec"]["containers"][0]["image"] = image_of(*driver);
  if (world.is_job()) executor["metadata"]["labels"][world.kind.info().name_label] = world.resource()->name;
  start_executors(world, driver, executor, executors.replicas);
}

/// The job that was running at the start ends with its work. Later runs go on for ever.
void complete_first_run(World& world) {
  for (const Object& pod : world.pods()) {
    if (!world.was_there_at_first(*pod) || !is_active(*pod)) continue;
    if (is_server(*pod)) {
      world.store.patch(
          pod, {{"status", {{"phase", "Succeeded"}, {"conditions", nullptr}, {"containerStatuses", nullptr}}}}, "");
    } else {
      world.store.remove(pod);
    }
  }
}

}  // namespace

void start_operator(World& world) {
  // The conditions are read once the clock runs, since a story sets them after this call.
  if (world.is_job())
    world.timeline.after(
        0s, [&world] { world.timeline.after(world.conditions.work_lasts, [&world] { complete_first_run(world); }); });
  world.store.subscribe([&world, manager = std::make_shared<Operator>(world)](const Change& change) {
    const Object& object = change.object();
    if (!change.before && object->plural == "pods" && is_trial(*object)) start_trial_executor(world, object);
    const bool is_resource = object->plural == world.kind.info().type.plural;
    if (text::is_one_of(object->plural, {"replicasets", "rayclusters"})) manager->enqueue();
    if (!is_resource && !world.belongs_to_workload(*object)) return;
    manager->enqueue();
    if (is_resource) world.timeline.after(world.conditions.operator_lag, [manager] { manager->enqueue(); });
    if (!change.before && object->plural == "pods" && (is_server(*object) || is_stand_in(*object)))
      start_driver(world, object);
  });
}

}  // namespace sparkops::sim
