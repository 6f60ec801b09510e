#include "kinds/kubeflow/status.hpp"

#include <algorithm>

#include "sparkops/base/text.hpp"

namespace sparkops::kubeflow {
namespace {

/// A failed submission leaves all that spark-submit printed, with its stack trace. The last "Caused by" is the root
/// cause.
std::string gist_of(const std::string& error) {
  constexpr std::size_t longest = 400;
  std::string gist = text::cut(error, '\n').first;
  for (const std::string& line : text::split(error, '\n')) {
    if (text::starts_with_any(line, {"Exception in thread", "Caused by:", "Error:"})) gist = line;
  }
  return text::shortened(gist, longest);
}

std::string path_in(std::string address) {
  if (const std::size_t scheme = address.find("://"); scheme != std::string::npos) address.erase(0, scheme + 3);
  const std::string path = text::cut(address, '/').second;
  return path.empty() ? "" : "/" + path;
}

}  // namespace

bool Status::is_between_runs() const {
  return text::is_one_of(state, {"NEW", "INVALIDATING", "PENDING_RERUN", "SUSPENDING", "SUSPENDED", "RESUMING"});
}

Status decode_status(const api::Object& application) {
  const Json& status = json::member(application.body, "status");
  const std::string state = json::text(status, "applicationState.state");
  return {.state = state.empty() ? "NEW" : state,
          .error = gist_of(json::text(status, "applicationState.errorMessage")),
          .submission = json::text(status, "submissionID"),

          .attempts = static_cast<int>(
              std::clamp<std::int64_t>(json::integer(status, "executionAttempts").value_or(0), 0, 1'000'000)),
          .ui_ingress = json::text(status, "driverInfo.webUIIngressName"),
          .ui_path = path_in(json::text(status, "driverInfo.webUIIngressAddress"))};
}

model::Lifecycle lifecycle_of(const Status& status, const api::Pod* driver) {
  using model::Progress;
  model::Lifecycle lifecycle{.state = status.state,
                             .message = status.error.empty() ? "it is " + status.state : status.error,
                             .attempt = status.attempts,
                             .ended = status.has_ended()};
  const bool driver_runs = driver != nullptr && driver->phase == api::PodPhase::Running;
  if (text::is_one_of(status.state, {"RUNNING", "SUCCEEDING"}) || (status.state == "UNKNOWN" && driver_runs))
    lifecycle.progress = Progress::Running;
  if (lifecycle.ended) lifecycle.progress = status.state == "COMPLETED" ? Progress::Succeeded : Progress::Failed;
  return lifecycle;
}

}  // namespace sparkops::kubeflow
