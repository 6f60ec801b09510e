#include <algorithm>

#include "sim/apache_operator.hpp"
#include "sim/controllers.hpp"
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

/// KubeRay and Kubeflow's operator make what is missing, and never touch a pod that is there.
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
    const Object resource = as_the_operator_sees_it(world_);
    if (resource->plural == "sparkapplications") {
      if (const auto delay = reconcile_spark_application(world_, resource))
        world_.timeline.after(*delay, [self = shared_from_this()] { self->enqueue(); });
      return;
    }
    const model::Desired& blueprint = blueprint_of(world_.kind, *resource);
    create_objects(world_, blueprint, *resource, manager);
    const std::vector<Object> pods = world_.pods();
    const auto servers = std::ranges::count_if(pods, [](const Object& pod) { return is_server(*pod); });
    if (servers > 1) return;  // KubeRay stops at two heads.
    if (servers == 0) create_server(resource, blueprint.pods.front());
    for (const model::PodTemplate& group : blueprint.pods) {
      if (group.role == model::Role::Worker && !is_held_) scale(resource, group, pods);
    }
    const auto ready = std::ranges::count_if(pods, [](const Object& pod) { return is_ready(*pod); });
    world_.store.patch(resource, {{"status", {{"readyPods", ready}}}}, manager);
  }

  void create_server(const Object& resource, const model::PodTemplate& server) {
    const Duration hold = std::exchange(world_.conditions.operator_held_for, 0s);
    if (hold == 0s) return static_cast<void>(create_pod(world_, server.pod, *resource, manager));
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

/// Only for a driver that is told to give it the trial's label.
void start_trial_executor(World& world, const Object& driver) {
  if (!text::contains(driver->text, fmt::format("spark.kubernetes.executor.label.{}=", api::keys::trial))) return;
  Json executor = blueprint_of(world.kind, *world.resource()).pods.back().pod;
  executor["metadata"] = {{"namespace", json::text(driver->body, "metadata.namespace")},
                          {"generateName", "trial-exec-"},
                          {"labels", {{api::keys::trial, driver->label(api::keys::trial)}}}};
  executor["spec"]["containers"][0]["image"] = image_of(*driver);
  start_executors(world, driver, executor, 1);
}

}  // namespace

void start_operator(World& world) {
  world.store.subscribe([&world, manager = std::make_shared<Operator>(world)](const Change& change) {
    const Object& object = change.object();
    if (!change.before && object->plural == "pods" && is_trial(*object)) start_trial_executor(world, object);
    const bool is_resource = object->plural == world.kind.info().type.plural;
    if (!is_resource && !object->labels.contains(world.kind.info().name_label)) return;
    manager->enqueue();
    if (is_resource) world.timeline.after(world.conditions.operator_lag, [manager] { manager->enqueue(); });
    if (change.before || object->plural != "pods" || !(is_server(*object) || is_stand_in(*object))) return;
    const model::PodTemplate& executors = blueprint_of(world.kind, *as_the_operator_sees_it(world)).pods.back();
    Json executor = executors.pod;
    if (is_stand_in(*object)) {
      executor["metadata"]["generateName"] = object->name + "-exec-";
      executor["metadata"]["labels"][api::keys::stand_in] = "executor";
      executor["spec"]["containers"][0]["image"] = image_of(*object);
    }
    if (executors.role == model::Role::Executor) start_executors(world, object, executor, executors.replicas);
  });
}

}  // namespace sparkops::sim
