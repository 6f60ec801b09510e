#include "sim/world.hpp"

#include "sparkops/api/names.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::sim {

std::vector<Object> World::pods() const {
  std::vector<Object> pods = store.now().list("pods");
  std::erase_if(pods, [&](const Object& pod) { return !pod->labels.contains(kind.info().name_label); });
  return pods;
}

std::vector<Object> World::servers() const {
  std::vector<Object> servers = pods();
  std::erase_if(servers, [](const Object& pod) { return !is_server(*pod) || !is_active(*pod); });
  return servers;
}

bool World::was_there_at_first(const Version& pod) const {
  return parse_time(json::text(pod.body, "metadata.creationTimestamp")) < began;
}

bool is_server(const Version& pod) {
  return pod.label("ray.io/node-type") == "head" ||
         text::is_one_of(pod.label("spark-role"), {"driver", "connect-server"});
}

bool is_trial(const Version& pod) {
  return pod.labels.contains(api::keys::trial);
}

bool is_stand_in(const Version& pod) {
  return pod.label(api::keys::stand_in) == "server";
}

bool is_worker(const Version& pod) {
  return pod.label("ray.io/node-type") == "worker";
}

bool is_active(const Version& pod) {
  return !pod.is_deleting && !text::is_one_of(json::text(pod.body, "status.phase"), {"Succeeded", "Failed"});
}

bool is_ready(const Version& pod) {
  const Json::array_t& conditions = json::list(pod.body, "status.conditions");
  return !conditions.empty() && conditions.back()["type"] == "Ready" && conditions.back()["status"] == "True";
}

bool has_booted(const Version& pod, Time now) {
  const Json::array_t& containers = json::list(pod.body, "status.containerStatuses");
  const auto started =
      containers.empty() ? std::nullopt : parse_time(json::text(containers.front(), "state.running.startedAt"));
  return started && now > *started + time_to_boot;
}

std::string image_of(const Version& pod) {
  return json::text(json::list(pod.body, "spec.containers").at(0), "image");
}

Json owner_reference(const Version& owner) {
  return {
      {"apiVersion", owner.body["apiVersion"]}, {"kind", owner.body["kind"]}, {"name", owner.name}, {"uid", owner.uid}};
}

}  // namespace sparkops::sim
