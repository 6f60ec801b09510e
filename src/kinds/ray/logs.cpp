#include "kinds/ray/logs.hpp"

#include <algorithm>

#include "sparkops/model/inquiry.hpp"

namespace sparkops::ray {
namespace {

/// `way` is "file" or "stream". Ray's own limit of 30 s would cut a large file short. With no format,
/// Ray before 2.45 puts a digit before each piece.
model::PodRequest log_request(const Dashboard& dashboard, std::string_view way, const std::string& node,
                              std::string_view key, const std::string& value) {
  model::PodRequest request =
      dashboard.request(fmt::format("/api/v0/logs/{}?lines=-1&format=text&timeout=3600&node_id={}&{}={}", way,
                                    text::url_encode(node), key, text::url_encode(value)));
  // Ray 2.54 answers an empty file with this error. A real fault in reading a file comes with its reason.
  request.means_empty = "Server got itself in trouble";
  // The control is a file that every node has. A missing one would not do: Ray sometimes answers it as it does an empty
  // one.
  request.control = "/api/v0/logs/file?filename=raylet.out&lines=1&node_id=" + text::url_encode(node);
  return request;
}

bool knows_text_format(Dashboard& dashboard) {
  const auto release = dashboard.release();
  return !release || *release >= std::array{2, 40, 0};
}

void add_files_of(Dashboard& dashboard, const std::string& node, const api::Pod& pod, model::LogFiles& found) {
  const Json listing = dashboard.read("/api/v0/logs?glob=%2A%2A%2F%2A&node_id=" + text::url_encode(node), "data.result",
                                      Json::value_t::object, "log files");
  for (const auto& [component, paths] : json::fields(listing, "data.result")) {
    for (const std::string& path : json::strings(paths)) {
      if (!path.ends_with('/'))
        found.files.push_back(
            {pod.meta.name, path, log_request(dashboard, "file", node, "filename", path),
             text::starts_with_any(path, {"dashboard.log", "gcs_server.", "job-driver-", "monitor.log", "raylet."})});
    }
  }
}

}  // namespace

model::LogFiles log_files(Dashboard dashboard, const std::vector<api::Pod>& pods) {
  const Json answer =
      dashboard.read("/api/v0/nodes?limit=10000&filter_keys=state&filter_predicates=%3D&filter_values=ALIVE",
                     "data.result.result", Json::value_t::array, "nodes");
  if (!knows_text_format(dashboard))
    return {
        .unlisted = {"Ray's own files are not saved: before 2.40, its dashboard corrupts them with stray characters"}};
  StringMap nodes;  // By address.
  for (const Json& node : json::list(answer, "data.result.result"))
    nodes[json::text(node, "node_ip")] = json::text(node, "node_id");
  model::LogFiles found;
  for (const api::Pod& pod : pods) {
    try {
      if (!nodes.contains(pod.ip)) throw Error(Fault::NotFound, "", "Ray does not list this pod as a live node");
      add_files_of(dashboard, nodes.at(pod.ip), pod, found);
    } catch (const Error& error) {
      if (error.fault() == Fault::Interrupted) throw;
      found.unlisted.push_back(fmt::format("{}: Ray's own files are not saved: {}", pod.ref().brief(), error.cause()));
    }
  }
  return found;
}

model::JobLog job_log(Dashboard dashboard, const std::string& id) {
  const model::PodReply reply = dashboard.get("/api/jobs/" + text::url_encode(id));
  if (reply.status == 404) throw Error(Fault::NotFound, "", fmt::format("there is no job \"{}\"", id));
  const Json job = json::parse_or_null(reply.body);
  if (!inquiry::is_ok(reply) || !job.is_object()) inquiry::unreadable("the Ray dashboard", "jobs", reply);
  const std::string submission = json::text(job, "submission_id");
  if (submission.empty())
    throw Error(Fault::NotFound, "",
                fmt::format("{} is a driver that was not submitted, so Ray keeps no output of it", id));
  const std::string node = json::text(job, "driver_node_id");
  if (node.empty()) return {.has_ended = has_ended(job)};
  if (!knows_text_format(dashboard)) {
    const Json log = dashboard.read("/api/jobs/" + text::url_encode(submission) + "/logs", "logs",
                                    Json::value_t::string, "job's output");
    return {.has_ended = has_ended(job), .text = json::text(log, "logs")};
  }
  return {log_request(dashboard, "file", node, "submission_id", submission),
          log_request(dashboard, "stream", node, "submission_id", submission), has_ended(job)};
}

}  // namespace sparkops::ray
