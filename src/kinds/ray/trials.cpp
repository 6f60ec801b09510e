#include "kinds/ray/trials.hpp"

#include <algorithm>

#include "kinds/ray/listeners.hpp"
#include "kinds/ray/releases.hpp"
#include "kinds/ray/render.hpp"
#include "kinds/ray/start_params.hpp"
#include "kinds/ray/trial_pods.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/model/builders.hpp"

namespace sparkops::ray {
namespace {

// "$$" is how a container's command spells "$(" without the kubelet reading a variable there.
const std::vector<std::string> print_versions{
    "/bin/bash", "-c",
    R"sh(exec "$$(command -v python || echo python3)" -c 'import platform, ray; print("versions", ray.__version__, platform.python_version())')sh"};

struct Versions {
  std::string ray;
  std::string python;
};

Versions versions_in(const model::ImageReport& report) {
  for (const std::string& line : text::split(report.output, '\n')) {
    const std::vector<std::string> words = text::split(text::trim(line), ' ');
    if (words.size() == 3 && words[0] == "versions") return {words[1], words[2]};
  }
  return {};
}

bool accepts_any_python_patch(const Group& group) {
  return json::text(json::named(json::member(group.container(), "env"), "RAY_DEFAULT_PYTHON_VERSION_MATCH_LEVEL"),
                    "value") == "minor";
}

/// Refuses an image whose Ray is too old for what spec.rayVersion makes KubeRay put into the pods.
std::optional<model::Refusal> check_stated_version(const Spec& spec, const model::ImageReport& head) {
  const std::string found = versions_in(head).ray;
  const auto actual = model::parse_version(found);
  const auto lacks = [&](std::array<int, 3> release) {
    return actual && *actual < release && spec.version() >= release;
  };
  const bool has_default_probe = std::ranges::any_of(spec.groups(), [](const Group* group) {
    return !group->container().contains("readinessProbe") || !group->container().contains("livenessProbe");
  });
  std::string missing;
  if (has_default_probe && lacks({2, 53, 0})) missing = "the path that its pods would be probed at";
  if (spec.auth.token && lacks({2, 52, 0})) missing = "the token login";
  if (missing.empty()) return std::nullopt;
  return model::Refusal{fmt::format("{} has Ray {}, which is older than {} says, and lacks {}", head.image, found,
                                    spec.ray_version.empty() ? "its tag" : "spec.rayVersion", missing),
                        fmt::format("Set spec.rayVersion to {} along with the image, by rollout -f.", found)};
}

}  // namespace

model::Trials plan_trials(const Spec& spec, const model::Snapshot& snapshot, const model::Desired& desired,
                          const std::set<std::string>& changing) {
  model::Trials trials;
  const bool head_changes = changing.contains(spec.head.name);
  std::string head_image = spec.head.image();
  // Where the head stays, it is the one that the workers will join.
  if (const api::Pod* head = active_head(snapshot); !head_changes && head != nullptr)
    head_image = json::text(head->container(spec.head.container_name()), "image");
  for (const model::PodTemplate& pods : desired.pods) {
    if (pods.role == model::Role::Server) trials.images.push_back(model::image_trial(pods, head_image, print_versions));
    const auto group = std::ranges::find(spec.workers, pods.set, &Group::name);
    if (group == spec.workers.end() || !changing.contains(pods.set) || pods.replicas == 0) continue;
    trials.images.push_back(model::image_trial(pods, pods.image(), print_versions));
    if (starts_ray_itself(spec, *group) || uses_tls(group->container()) || group->hosts > 1) {
      trials.no_workers_because = fmt::format("group {} {}, so it cannot join a trial's head", pods.set,
                                              group->hosts > 1 ? "has several hosts" : "has its own command or TLS");
    } else {
      trials.workers.push_back({pods.set, trial_worker(spec, snapshot, *group)});
    }
  }
  trials.no_server_because =
      head_changes || !trials.workers.empty() ? why_no_trial_head(spec) : trials.no_workers_because;
  if (trials.no_server_because.empty() && (head_changes || !trials.workers.empty())) {
    trials.server = trial_head(spec, snapshot);
    ray_container(trials.server)["image"] = head_image;
  }
  return trials;
}

std::optional<model::Refusal> compare_versions(const Spec& spec, const model::Snapshot& snapshot,
                                               const std::vector<model::ImageReport>& reports) {
  const auto of_head = std::ranges::find(reports, spec.head.name, &model::ImageReport::set);
  if (of_head == reports.end()) return std::nullopt;
  if (auto refusal = check_stated_version(spec, *of_head)) return refusal;
  const Versions head = versions_in(*of_head);
  if (of_head->image == spec.head.image()) {
    if (auto refusal = refuse_release(spec, snapshot, model::parse_version(head.ray))) return refusal;
  }
  for (const model::ImageReport& report : reports) {
    const auto group = std::ranges::find(spec.workers, report.set, &Group::name);
    if (group == spec.workers.end()) continue;
    const Versions worker = versions_in(report);
    if (worker.ray.empty() || head.ray.empty()) {
      return model::Refusal{"cannot read the Ray version from the log of a trial pod",
                            "This needs the right to get pods/log. --preflight=none goes on without it."};
    }
    const auto compared = [&](const std::string& python) {
      return accepts_any_python_patch(*group) ? python.substr(0, python.rfind('.')) : python;
    };
    if (worker.ray == head.ray && compared(worker.python) == compared(head.python)) continue;
    return model::Refusal{
        fmt::format(
            "group {} could not join the head: {} has Ray {} on Python {}, and the head's {} has Ray {} on Python {}",
            report.set, report.image, worker.ray, worker.python, of_head->image, head.ray, head.python),
        "Give the head and every group the same Ray and Python versions."};
  }
  return std::nullopt;
}

}  // namespace sparkops::ray
