#include "rollout/trial/trial_plan.hpp"

#include <algorithm>

#include "rollout/plan/departures.hpp"
#include "rollout/trial/trial_pod.hpp"
#include "sparkops/api/names.hpp"
#include "sparkops/api/usage.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/judge/queue.hpp"
#include "sparkops/model/builders.hpp"

namespace sparkops::rollout {
namespace {

std::set<std::string> images_in(const Json& pod_spec) {
  std::set<std::string> images;
  for (const char* list : {"initContainers", "containers"}) {
    for (const Json& container : json::list(pod_spec, list)) images.insert(json::text(container, "image"));
  }
  return images;
}

Trial whole_trial(const judge::Reconciliation& reconciliation, const std::string& set, const Json& pod) {
  const model::PodTemplate& wanted = *std::ranges::find(reconciliation.desired.pods, set, &model::PodTemplate::set);
  Json like = wanted.pod;
  like["metadata"]["annotations"] = json::fields(pod, "metadata.annotations");
  Trial trial{.kind = Trial::Kind::Server,
              .set = set,
              .image = wanted.image(),
              .pod = isolated(reconciliation, like, json::member(pod, "spec"))};
  keep_probes(trial);
  return trial;
}

Trial small_trial(const judge::Reconciliation& reconciliation, Trial::Kind kind, const model::ImageTrial& small) {
  const model::PodTemplate& like = *std::ranges::find(reconciliation.desired.pods, small.set, &model::PodTemplate::set);
  Trial trial{
      .kind = kind,
      .set = small.set,
      .image = small.image,
      .pod = isolated(reconciliation, like.pod, small.pod_spec),
      .full_resources = json::at(json::named(json::at(like.pod, "spec.containers"), like.container), "resources")};
  // Kueue preempts nobody for a pod that asks for no quota.
  if (!judge::queue_of(reconciliation).empty()) {
    trial.pod["spec"]["containers"][0]["resources"]["requests"] = {{"cpu", "0"}, {"memory", "0"}};
    trial.full_resources = nullptr;
  }
  return trial;
}

/// What decides which nodes a pod may have, less the tolerations that Kubernetes adds.
Json placement_of(const Json& spec) {
  Json::array_t tolerations = json::list(spec, "tolerations");
  std::erase_if(tolerations, [](const Json& one) { return json::text(one, "key").starts_with("node.kubernetes.io/"); });
  return json::without_blanks({{"nodeSelector", json::member(spec, "nodeSelector")},
                               {"affinity", json::member(spec, "affinity")},
                               {"tolerations", tolerations}});
}

/// The requests of `wanted` beyond those of `old`, by resource.
std::map<std::string, Quantity> growth_of(const Json& wanted, const Json& old) {
  api::Usage usage = api::pod_usage(wanted);
  api::add_usage(usage, api::pod_usage(old), -1);
  std::map<std::string, Quantity> growth;
  for (const auto& [name, amount] : usage) {
    if (name.starts_with("requests.") && amount.positive()) growth[text::cut(name, '.').second] = amount;
  }
  return growth;
}

/// The required pod affinity of a set, without the terms that only the set's own pods meet, since no trial could.
Json required_neighbours(const model::PodTemplate& wanted) {
  Json::array_t terms =
      json::list(wanted.pod, "spec.affinity.podAffinity.requiredDuringSchedulingIgnoredDuringExecution");
  std::erase_if(terms, [&](const Json& term) {
    return api::selects(json::member(term, "labelSelector"), json::string_map(wanted.pod, "metadata.labels"));
  });
  return terms;
}

/// A server that does not fit beside the old one may fit in its place, or nowhere. The scheduler tells which, when it
/// is given a pod with the new one's placement that asks only for what the old one will not free. Other pods free
/// each other's room, so only their placement is tried.
std::optional<Trial> room_trial(const judge::Reconciliation& reconciliation, const judge::JudgedSet& set) {
  const model::PodTemplate& wanted = *set.wanted;
  const auto old = std::ranges::find_if(
      set.pods, [](const judge::JudgedPod& judged) { return judged.counts() && !judged.pod->node.empty(); });
  const Json old_spec = old != set.pods.end() ? old->pod->spec.unpack() : Json();
  const Json& new_spec = json::member(wanted.pod, "spec");
  const auto growth = set.role == model::Role::Server && old != set.pods.end() ? growth_of(new_spec, old_spec)
                                                                               : std::map<std::string, Quantity>();
  const bool moves = !json::fields(placement_of(new_spec)).empty() || old != set.pods.end();
  if (growth.empty() && (!moves || placement_of(new_spec) == placement_of(old_spec))) return std::nullopt;

  Trial trial = small_trial(reconciliation, Trial::Kind::Room, model::image_trial(wanted, wanted.image(), {"true"}));
  if (const Json terms = required_neighbours(wanted); !terms.empty())
    trial.pod["spec"]["affinity"]["podAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"] = terms;
  Json& resources = trial.pod["spec"]["containers"][0]["resources"];
  resources["requests"] = {{"cpu", "0"}, {"memory", "0"}};
  for (const auto& [name, amount] : growth) {
    resources["requests"][name] = amount.str();
    resources["limits"][name] =
        std::max(amount, Quantity::from_json(json::member(resources["limits"], name)).value_or(amount)).str();
  }
  return trial;
}

}  // namespace

std::string Trial::what() const {
  if (kind == Kind::Room) return "whether a node has room for the new " + set;
  if (is_only_for_workers) return "the new workers";
  return kind == Kind::Server ? "the new " + set : "the image " + image;
}

bool Trial::is_passed_by(const api::Pod& live) const {
  if (kind == Kind::Room) return !live.node.empty();
  const auto container = std::ranges::find(live.containers, "trial", &api::ContainerStatus::name);
  if (container == live.containers.end()) return false;
  // A container that fails to start has been pulled.
  if (kind == Kind::Pull)
    return container->phase != api::ContainerPhase::Waiting ||
           text::starts_with_any(container->reason, {"CreateContainer", "RunContainer"});
  return container->phase == api::ContainerPhase::Terminated && container->exit_code == 0;
}

bool Trial::can_go_elsewhere() const {
  const Json& spec = json::member(pod, "spec");
  return (kind == Kind::Image || kind == Kind::Pull) && (spec.contains("nodeSelector") || spec.contains("affinity"));
}

void Trial::go_elsewhere() {
  for (const char* key : {"nodeSelector", "affinity"}) pod["spec"].erase(key);
}

void Trial::take_full_resources() {
  pod["spec"]["containers"][0]["resources"] = std::exchange(full_resources, nullptr);
}

void Tried::add(const std::string& set, const Json& pod) {
  sets.insert(set);
  images.merge(images_in(json::member(pod, "spec")));
}

Trial server_trial(const judge::Reconciliation& reconciliation, const model::Trials& trials) {
  Trial trial = whole_trial(reconciliation, reconciliation.servers().name, trials.server);
  trial.starts_executor = trials.starts_executor;
  trial.is_only_for_workers = !changing_sets(reconciliation).contains(trial.set);
  for (const model::TrialWorker& worker : trials.workers)
    trial.workers.push_back(whole_trial(reconciliation, worker.set, worker.pod));
  return trial;
}

std::deque<Trial> image_trials(const judge::Reconciliation& reconciliation, const model::Trials& trials) {
  const std::set<std::string> changing = changing_sets(reconciliation);
  std::deque<Trial> small;
  for (const model::ImageTrial& trial : trials.images) {
    if (std::ranges::count(small, trial.image, &Trial::image) > 0) continue;
    small.push_back(small_trial(reconciliation, Trial::Kind::Image, trial));
    small.back().is_only_for_comparison = std::ranges::none_of(trials.images, [&](const model::ImageTrial& other) {
      return other.image == trial.image && changing.contains(other.set);
    });
  }
  return small;
}

bool runs_already(const judge::Reconciliation& reconciliation, const std::string& image) {
  return std::ranges::any_of(reconciliation.snapshot().pods, [&](const api::Pod& pod) {
    return pod.ready && images_in(pod.spec.unpack()).contains(image);
  });
}

std::deque<Trial> further_trials(const judge::Reconciliation& reconciliation, const model::Trials& trials,
                                 const Tried& tried, bool tries_room) {
  // Images that have worked together in the server's trial need not be compared by their releases.
  const bool is_settled = std::ranges::all_of(
      trials.images, [&](const model::ImageTrial& trial) { return tried.sets.contains(trial.set); });
  std::deque<Trial> further = is_settled ? std::deque<Trial>() : image_trials(reconciliation, trials);
  std::set<std::string> pulled = tried.images;
  for (const Trial& trial : further) pulled.insert(trial.image);

  const std::set<std::string> changing = changing_sets(reconciliation);
  for (const judge::JudgedSet& set : reconciliation.sets) {
    if (set.wanted == nullptr || !changing.contains(set.name) ||
        (set.wanted->replicas == 0 && set.role != model::Role::Executor))
      continue;
    for (const std::string& image : images_in(json::member(set.wanted->pod, "spec"))) {
      if (!image.empty() && pulled.insert(image).second && !runs_already(reconciliation, image))
        further.push_back(
            small_trial(reconciliation, Trial::Kind::Pull, model::image_trial(*set.wanted, image, {"true"})));
    }
    if (!tries_room || tried.sets.contains(set.name)) continue;
    if (auto room = room_trial(reconciliation, set)) further.push_back(std::move(*room));
  }
  return further;
}

}  // namespace sparkops::rollout
