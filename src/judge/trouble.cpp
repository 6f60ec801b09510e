#include "sparkops/judge/trouble.hpp"

#include <algorithm>
#include "sparkops/base/format.hpp"
#include "sparkops/base/redact.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::judge {
namespace {

using std::chrono::seconds;

std::optional<Duration> patience_with_pull(const api::ContainerStatus& container, const std::vector<Event>& events) {
  if (text::is_one_of(container.reason, {"InvalidImageName", "ErrImageNeverPull"})) return Duration();
  PullFailure failure = classify_pull(container.message);
  // An older kubelet leaves the cause out while it backs off.
  for (const Event& event : events) {
    if (event.reason == "Failed") failure = std::min(failure, classify_pull(event.message));
  }
  if (failure == PullFailure::Passing) return std::nullopt;
  return seconds(failure == PullFailure::UnknownHost ? 30 : 0);  // The kubelet tries again after 10 s.
}

std::optional<Trouble> container_trouble(const api::ContainerStatus& container, int tolerated_restarts,
                                         const std::vector<Event>& events) {
  const std::string name = "container " + container.name;
  if (text::is_one_of(container.reason, {"ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull",
                                         "RegistryUnavailable"})) {
    return Trouble{
        .kind = Trouble::Kind::Pull,
        .cause = fmt::format("cannot pull the image of {} ({}): {}", name, container.reason, container.message),
        .hint = "Check the image's name and tag, and the pull secrets.",
        .patience = patience_with_pull(container, events)};
  }
  if (text::is_one_of(container.reason,
                      {"CreateContainerConfigError", "CreateContainerError", "RunContainerError", "StartError"})) {
    // A Secret that was made a moment ago may not have reached the node.
    return Trouble{.cause = fmt::format("{} cannot start ({}): {}", name, container.reason, container.message),
                   .patience = seconds(container.reason == "StartError" ? 0 : 5)};
  }
  const bool ended =
      container.phase == api::ContainerPhase::Terminated && (container.exit_code != 0 || !container.init);
  if ((!ended && container.reason != "CrashLoopBackOff") || container.restarts < tolerated_restarts)
    return std::nullopt;
  return Trouble{.cause = fmt::format("{} exited with code {}{}", name, container.exit_code.value_or(-1),
                                      container.reason == "OOMKilled" ? " (OOMKilled)" : ""),
                 .hint = container.reason == "OOMKilled" ? "Give it more memory." : "",
                 .crashed_container = container.name};
}

/// The scheduler counts each node under the first filter that it fails. Where several are named, the later filter's
/// nodes came closest.
std::string scheduling_hint(const std::string& message) {
  const std::string reasons = message.substr(0, message.find("preemption:"));
  const std::vector<std::pair<std::string_view, const char*>> hints{
      {"persistentvolumeclaim", "Check its PersistentVolumeClaims."},
      {"PersistentVolumeClaim", "Check its PersistentVolumeClaims."},
      {"pod affinity", "Loosen its pod affinity, or add nodes."},
      {"anti-affinity", "Loosen its pod anti-affinity, or add nodes."},
      {"topology spread", "Loosen its topologySpreadConstraints, or add nodes."},
      {"volume", "Its volumes are out of those nodes' reach; check their zones."},
      {"Insufficient", "Lower its requests, or add room to the cluster."},
      {"Too many pods", "Add nodes to the cluster."},
      {"free ports", "Change its hostPorts, or add nodes."},
      {"node affinity/selector", "Correct its nodeSelector or node affinity, or label a node to match."},
      {"taint", "Give it a toleration for that taint, or add nodes that it may use."},
      {"unschedulable", "Uncordon a node, or add one."}};
  for (const auto& [words, hint] : hints) {
    if (text::contains(reasons, words)) return hint;
  }
  return {};
}

constexpr std::size_t longest_line = 300;

/// A stack's frame, or what a gRPC server logs when we ask whether its port is open.
bool is_noise(std::string_view line) {
  return text::starts_with_any(text::trim(line), {"at ", "... ", "File \""}) ||
         text::contains(line, "Unexpected HTTP/1.x request");
}

/// Whether the line reports an error. A class name with "Error" in it does not, nor does code that a traceback quotes.
bool names_error(std::string_view line) {
  return !line.starts_with("  ") && !is_noise(line) && !text::contains(line, " INFO ") &&
         (text::contains_any(line, {"Exception:", "Error:", "error:", "Exception in thread", " ERROR ", "\tERROR ",
                                    "\"ERROR\"", "FATAL", "Check failed"}) ||
          text::starts_with_any(line, {"Caused by:", "ERROR"}) || line.ends_with("Exception") ||
          line.ends_with("Error"));
}

}  // namespace

PullFailure classify_pull(std::string_view message) {
  // An image's name or address, which is in quotes, may hold any word.
  std::string words;
  bool quoted = false;
  for (const std::string& part : text::split(text::lower(message), '"')) {
    if (!std::exchange(quoted, !quoted)) words += part;
  }
  if (text::contains_any(words, {"no such host", "dial tcp: lookup"})) return PullFailure::UnknownHost;
  if (text::contains_any(words, {"toomanyrequests", "too many requests", "qps exceeded"})) return PullFailure::Passing;
  const bool lasts = text::contains_any(
      words, {"not found", "manifest unknown", "name unknown", "does not exist", "unauthorized", "denied",
              "403 forbidden", "insufficient_scope", "no basic auth credentials", "authentication required",
              "no match for platform", "no matching manifest", "invalid reference", "x509:"});
  return lasts ? PullFailure::Lasting : PullFailure::Passing;
}

std::optional<Trouble> trouble_of(const api::Pod& pod, int tolerated_restarts, const std::vector<Event>& events) {
  if (pod.reason == "Unschedulable") {
    const bool is_promised_a_node = std::ranges::any_of(
        events, [](const Event& event) { return text::is_one_of(event.reason, {"TriggeredScaleUp", "Nominated"}); });
    if (is_promised_a_node)
      return Trouble{
          .kind = Trouble::Kind::Scheduling, .cause = "a node is on its way for it", .patience = std::nullopt};
    return Trouble{.kind = Trouble::Kind::Scheduling,
                   .cause = "it cannot be scheduled: " + pod.message,
                   .hint = scheduling_hint(pod.message),
                   .patience = std::chrono::minutes(3)};
  }
  if (pod.reason == "SchedulingGated") {
    std::vector<std::string> gates;
    for (const Json& gate : Json::array_t(json::list(pod.spec.unpack(), "schedulingGates")))
      gates.push_back(json::text(gate, "name"));
    return Trouble{.kind = Trouble::Kind::Scheduling,
                   .cause = "it is held by the scheduling gate " + text::join(gates),
                   .hint = "See why the queue does not admit it.",
                   .patience = std::nullopt};
  }
  for (const api::ContainerStatus& container : pod.containers) {
    if (auto trouble = container_trouble(container, pod.finished() ? 0 : tolerated_restarts, events)) return trouble;
  }
  if (pod.phase == api::PodPhase::Failed)
    return Trouble{.cause = fmt::format("it failed ({}): {}", pod.reason, pod.message)};
  return std::nullopt;
}

std::vector<std::string> error_lines(const std::string& log) {
  constexpr std::ptrdiff_t shown = 5;
  std::vector<std::string> lines;
  for (const std::string& line : text::split(redact::content(text::without_colours(log)), '\n')) {
    std::string shown_line = text::shortened(text::trim(line), longest_line);
    if (names_error(line) && std::ranges::count(lines, shown_line) == 0) lines.push_back(std::move(shown_line));
  }
  if (std::ssize(lines) > shown) lines.erase(lines.begin() + 1, lines.end() - (shown - 1));
  return lines;
}

std::vector<std::string> last_words(const std::string& log, std::size_t count) {
  std::vector<std::string> lines;
  std::string last_error;
  for (const std::string& line : text::split(redact::content(text::without_colours(log)), '\n')) {
    if (text::trim(line).empty() || is_noise(line)) continue;
    lines.push_back(text::shortened(line, longest_line));
    if (text::contains_any(line, {"Exception", "Error"})) last_error = lines.back();
  }
  if (lines.size() > count) lines.erase(lines.begin(), lines.end() - static_cast<std::ptrdiff_t>(count));
  if (!last_error.empty() && std::ranges::find(lines, last_error) == lines.end())
    lines.insert(lines.begin(), {last_error, "..."});
  return lines;
}

}  // namespace sparkops::judge
