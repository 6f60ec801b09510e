#include "sim/servers.hpp"

#include "sim/api_server.hpp"
#include "sparkops/base/format.hpp"

namespace sparkops::sim {
namespace {

kube::Response page(std::string body) {
  return {200, {}, std::move(body)};
}

kube::Response serve_state(const World& world, const Version& head) {
  Json state = {{"applications", Json::object()}};
  if (has_application(world, head))
    state["applications"][application_name] = {{"status", application_status(world, head)},
                                               {"deployed_app_config", application_config()}};
  return page(json::dump(state));
}

kube::Response ray_dashboard(const World& world, const Version& head, const std::string& path) {
  const bool is_busy = has_work(world, head);
  if (path == "/api/serve/applications/") return serve_state(world, head);
  if (path == "/api/v0/actors" && has_application(world, head))
    return page(R"({"data":{"result":{"result":[{"ray_namespace":"serve","name":"SERVE_CONTROLLER_ACTOR"}]}}})");
  if (path == "/api/component_activities") {
    const double now = std::chrono::duration<double>(world.timeline.now().time_since_epoch()).count();
    return page(json::dump({{"driver", {{"is_active", "INACTIVE"}, {"timestamp", now}}}}));
  }
  if (path == "/api/gcs_healthz") return page("success");
  if (path.starts_with("/api/jobs/") && path != "/api/jobs/") {
    if (!world.jobs.contains(path)) return {404};
    return page(fails_work(world, head) ? R"({"status":"FAILED","driver_exit_code":1,"message":"it cannot work"})"
                                        : R"({"status":"SUCCEEDED"})");
  }
  if (path == "/api/jobs/") return page(is_busy ? R"([{"submission_id":"train","status":"RUNNING"}])" : "[]");
  return page(R"({"data":{"result":{"result":[],"total":0,"num_after_truncation":0,"num_filtered":0}}})");
}

kube::Response executors_of(const World& world, const Version& driver) {
  Json executors = Json::array({{{"id", "driver"}}});
  for (const Object& pod : world.store.now().list("pods")) {
    if (owner_of(*pod) == driver.uid && is_active(*pod) && has_booted(*pod, world.timeline.now()))
      executors.push_back(
          {{"id", pod->name}, {"activeTasks", 0}, {"totalTasks", 1}, {"rddBlocks", 1}, {"totalShuffleWrite", 0}});
  }
  return page(json::dump(executors));
}

/// A session that has run nothing was last used when it began.
kube::Response sessions_page(const std::string& age) {
  return page(
      "<html><b>Started at: </b>2026/01/02 03:04:05<p>1 session(s) are online, running 0 Request(s)<table "
      "id=sessionstat><tr><th>User</th><th>Session ID</th>"
      "<th>Start Time</th><th>Finish Time</th><th>Duration</th><th>Total Execute</th></tr><tr><td>ana</td><td>s1</td>"
      "<td>2026/01/02 03:04:05</td><td></td><td>" +
      age + "</td><td>0</td></tr></table></html>");
}

/// A busy server's work is a live session, or a streaming query, which is on the page that a run reads last.
kube::Response spark_ui(const std::string& path, bool is_busy) {
  if (path == "/connect/") return sessions_page(is_busy ? "31 seconds" : "20 minutes 1 second");
  if (path == "/StreamingQuery/")
    return page(is_busy ? "<html>Active Streaming Queries (1)</html>" : "<html>Streaming Query</html>");
  const char* application =
      R"([{"id":"app","attempts":[{"startTime":"2026-01-02T03:04:05.000GMT","duration":1201000}]}])";
  return page(path == "/api/v1/applications" ? application : "[]");
}

}  // namespace

kube::Response refused_at(int port) {
  return failure(503,
                 fmt::format("error trying to reach service: dial tcp 10.0.0.1:{}: connect: connection refused", port));
}

kube::Response answer_at_port(const World& world, const Version& pod, int port, const std::string& path) {
  if (!has_booted(pod, world.timeline.now()))
    return world.conditions.has_mesh ? failure(503, "error trying to reach service: EOF") : refused_at(port);
  if (const auto& says = world.conditions.server_says; says && world.was_there_at_first(pod)) {
    if (auto answer = says(port, path)) return std::move(*answer);
  }
  if (port == 8265) return ray_dashboard(world, pod, path);
  const bool is_spark_ui = port == 4040 || port == 4050;  // The Deployment's example moves the port.
  if (is_spark_ui && path.ends_with("/executors")) return executors_of(world, pod);
  if (is_spark_ui && path.ends_with("/environment")) return page(R"({"sparkProperties":[]})");
  if (is_spark_ui) return spark_ui(path, shows_work(world, pod, path));
  return failure(503,
                 R"(error trying to reach service: malformed HTTP response "\x00\x00\x06\x04\x00\x00\x00\x00\x00")");
}

std::string log_of(const World& world, const Version& pod) {
  if (json::text(pod.body, "status.phase") != "Succeeded") return world.conditions.last_words + "\n";
  return image_of(pod).ends_with(":old") ? "versions 2.40.0 3.12.1\n" : "versions 2.54.0 3.12.1\n";
}

bool has_work(const World& world, const Version& server) {
  // Clients that were busy before a handover are busy after it.
  if (is_stand_in(server) && has_served(server))
    return world.elapsed() < world.conditions.stand_in_work_lasts.value_or(4 * world.conditions.work_lasts);
  const bool has_late_work = world.elapsed() < world.conditions.late_work_lasts && generation_of(*world.resource()) > 1;
  return world.was_there_at_first(server) && (world.elapsed() < world.conditions.work_lasts || has_late_work);
}

bool shows_work(const World& world, const Version& server, const std::string& path) {
  return (path == (world.conditions.is_work_a_session ? "/connect/" : "/StreamingQuery/") || path == "/api/jobs/") &&
         has_work(world, server);
}

bool fails_work(const World& world, const Version& server) {
  return world.conditions.fails_work && world.conditions.fails_work(server);
}

bool has_application(const World& world, const Version& head) {
  return world.deployed.contains(head.uid) || (world.conditions.has_application && world.was_there_at_first(head));
}

std::string application_status(const World& world, const Version& head) {
  if (world.deployed.contains(head.uid) && world.timeline.now() < world.deployed.at(head.uid) + 2s) return "DEPLOYING";
  return world.conditions.fails_to_deploy && world.conditions.fails_to_deploy(head) ? "DEPLOY_FAILED" : "RUNNING";
}

Json application_config() {
  return {{"name", application_name}, {"import_path", "hello:app"}};
}

std::vector<std::string> listings_of(const Version& server) {
  if (server.labels.contains("ray.io/cluster")) return {"/api/jobs/", "/api/v0/actors"};
  return {"/connect/", "/api/v1/applications/app/jobs", "/StreamingQuery/"};
}

}  // namespace sparkops::sim
