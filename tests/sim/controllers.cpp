#include "sim/controllers.hpp"

#include "sim/api_server.hpp"

namespace sparkops::sim {
namespace {

void remove_dependants(World& world, const std::string& owner) {
  for (const auto& [key, object] : Contents(world.store.now()).objects) {
    for (const Json& reference : json::list(object->body, "metadata.ownerReferences")) {
      if (reference["uid"] == owner) world.store.remove(object);
    }
  }
}

void start_job(World& world, const Object& job) {
  if (!world.store.latest(job)) return;
  Json pod = json::at(job->body, "spec.template");
  pod["metadata"].update({{"generateName", job->name + "-"}, {"ownerReferences", {owner_reference(*job)}}});
  pod["metadata"]["labels"]["job-name"] = job->name;
  pod.update({{"apiVersion", "v1"}, {"kind", "Pod"}});
  if (const std::string denial = denial_of(world, pod); !denial.empty()) {
    const Json event = {{"metadata", {{"generateName", job->name}}},
                        {"involvedObject", {{"name", job->name}}},
                        {"reason", "FailedCreate"},
                        {"message", denial}};
    world.store.write("events", event, controller_manager);
  } else {
    world.store.write("pods", std::move(pod), controller_manager);
  }
}

/// A Job that may fail again replaces a pod that has gone, after a back-off.
void replace_pod(World& world, const Version& pod) {
  const Object job = world.store.now().get("jobs", pod.label("job-name"));
  if (job && job->body["spec"]["backoffLimit"] != 0)
    world.timeline.after(10s, [&world, job] { start_job(world, job); });
}

void enforce_deadline(World& world, const Object& first_version, Time started) {
  const Object job = world.store.latest(first_version);
  if (!job || !job->body["spec"].contains("activeDeadlineSeconds")) return;
  const auto seconds = [&](const char* field) { return std::chrono::seconds(job->body["spec"][field].get<int>()); };
  const auto left = std::chrono::ceil<Duration>(started + seconds("activeDeadlineSeconds") - world.timeline.now());
  if (left > 0s) return world.timeline.after(left, [&world, job, started] { enforce_deadline(world, job, started); });
  remove_dependants(world, job->uid);
  world.timeline.after(seconds("ttlSecondsAfterFinished"), [&world, job] { world.store.erase(job); });
}

}  // namespace

void start_controllers(World& world) {
  world.store.subscribe([&world](const Change& change) {
    const Object& object = change.object();
    if (!change.after) world.timeline.after(20ms, [&world, object] { remove_dependants(world, object->uid); });
    if (!change.after && object->plural == "pods") replace_pod(world, *object);
    if (change.before || object->plural != "jobs") return;
    world.timeline.after(20ms, [&world, object] {
      start_job(world, object);
      enforce_deadline(world, object, world.timeline.now());
    });
  });
}

}  // namespace sparkops::sim
