#include "sparkops/engine/trouble.hpp"

#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::engine {
namespace {

using std::chrono::seconds;

std::optional<Trouble> container_trouble(const api::ContainerStatus& container, int tolerated_restarts) {
  const std::string name = "container " + container.name;
  if (text::is_one_of(container.reason,
                      {"ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull"})) {
    return Trouble{
        .kind = Trouble::Kind::Pull,
        .cause = fmt::format("cannot pull the image of {} ({}): {}", name, container.reason, container.message),
        .hint = "Check the image's name and tag, and the pull secrets."};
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

/// The lines most likely to say why: a stack trace's frames push the cause out of a plain tail.
std::string last_words(const std::string& log) {
  constexpr std::size_t shown = 12;
  constexpr std::size_t longest_line = 300;
  std::vector<std::string> lines;
  std::string last_error;
  for (const std::string& line : text::split(log, '\n')) {
    if (text::trim(line).empty() || text::starts_with_any(text::trim(line), {"at ", "... "})) continue;
    lines.push_back("| " + line.substr(0, longest_line));
    if (text::contains_any(line, {"Exception", "Error"})) last_error = lines.back();
  }
  if (lines.size() > shown) lines.erase(lines.begin(), lines.end() - shown);
  if (!last_error.empty() && std::ranges::find(lines, last_error) == lines.end())
    lines.insert(lines.begin(), {last_error, "| ..."});
  return text::join(lines, "\n");
}

}  // namespace

std::optional<Trouble> trouble_of(const api::Pod& pod, int tolerated_restarts) {
  if (pod.reason == "Unschedulable") {
    return Trouble{.kind = Trouble::Kind::Scheduling,
                   .cause = "it cannot be scheduled: " + pod.message,
                   .hint = "Lower its requests, or add room to the cluster.",
                   .patience = seconds(20)};
  }
  if (pod.reason == "SchedulingGated") {
    std::vector<std::string> gates;
    for (const Json& gate : Json::array_t(json::list(pod.spec.unpack(), "schedulingGates")))
      gates.push_back(json::text(gate, "name"));
    return Trouble{.kind = Trouble::Kind::Scheduling,
                   .cause = "it is held by the scheduling gate " + text::join(gates),
                   .hint = "See why the queue does not admit it.",
                   .patience = seconds(20)};
  }
  for (const api::ContainerStatus& container : pod.containers) {
    if (auto trouble = container_trouble(container, pod.finished() ? 0 : tolerated_restarts)) return trouble;
  }
  if (pod.phase == api::PodPhase::Failed)
    return Trouble{.cause = fmt::format("it failed ({}): {}", pod.reason, pod.message)};
  return std::nullopt;
}

std::string explain(kube::Client& client, const api::Pod& pod, const Trouble& trouble) {
  if (trouble.crashed_container.empty()) return trouble.cause;
  // It may have been restarted since.
  for (const bool previous : {true, false}) {
    try {
      const std::string words = last_words(
          client.logs(pod.ref(), {.container = trouble.crashed_container, .tail_lines = 200, .previous = previous}));
      if (!words.empty() && !text::contains(words, "unable to retrieve container logs"))
        return trouble.cause + ". Its last log lines:\n" + words;
    } catch (const Error& error) {
      if (error.fault() == Fault::Interrupted) throw;
    }
  }
  return trouble.cause;
}

std::vector<std::string> recent_events(kube::Client& client, const api::Pod& pod) {
  std::vector<std::string> events;
  try {
    for (const api::Object& event :
         client.list({.type = api::types::event, .ns = pod.meta.ns, .fields = "involvedObject.uid=" + pod.meta.uid})
             .value_or(std::vector<api::Object>())) {
      events.push_back(json::text(event.body, "reason") + ": " + json::text(event.body, "message"));
    }
  } catch (const Error& error) {
    if (error.fault() != Fault::Forbidden) throw;
  }
  return events;
}

bool is_promised_a_node(kube::Client& client, const api::Pod& pod) {
  return std::ranges::any_of(recent_events(client, pod), [](const std::string& event) {
    return text::starts_with_any(event, {"TriggeredScaleUp", "Nominated"});
  });
}

}  // namespace sparkops::engine
