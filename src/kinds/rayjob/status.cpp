#include "kinds/rayjob/status.hpp"

#include <algorithm>

#include "sparkops/base/text.hpp"

namespace sparkops::rayjob {

bool Status::has_ended() const {
  return text::is_one_of(deployment, {"Complete", "Failed", "ValidationFailed"});
}

Status decode_status(const api::Object& resource) {
  const Json& status = json::member(resource.body, "status");
  // Ray appends the end of the job's log to the message. `logs` shows that, so only the first line is kept.
  const std::string message = text::cut(json::text(status, "message"), '\n').first;
  std::vector<std::string> cause{json::text(status, "reason"),
                                 message.substr(0, message.find(", last available logs"))};
  std::erase(cause, "");
  const auto count = [&](const char* field) {
    return static_cast<int>(std::clamp<std::int64_t>(json::integer(status, field).value_or(0), 0, 1'000'000));
  };
  return {.deployment = json::text(status, "jobDeploymentStatus"),
          .job = json::text(status, "jobStatus"),
          .job_id = json::text(status, "jobId"),
          .cluster = json::text(status, "rayClusterName"),
          .cause = text::join(cause, ": "),
          .attempts_ended = count("succeeded") + count("failed")};
}

model::Lifecycle lifecycle_of(const Status& status) {
  using model::Progress;
  model::Lifecycle lifecycle{
      .state = (status.deployment.empty() ? "New" : status.deployment) + (status.job.empty() ? "" : "/" + status.job),
      .message = status.cause,
      .attempt = status.attempts_ended + (status.has_ended() ? 0 : 1),
      .ended = status.has_ended()};
  if (status.deployment == "Running" && status.is_submitted() && status.job != "PENDING")
    lifecycle.progress = Progress::Running;
  if (lifecycle.ended)
    lifecycle.progress =
        status.deployment == "Complete" && status.job == "SUCCEEDED" ? Progress::Succeeded : Progress::Failed;
  if (lifecycle.message.empty()) lifecycle.message = "it is " + lifecycle.state;
  return lifecycle;
}

}  // namespace sparkops::rayjob
