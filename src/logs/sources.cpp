#include "logs/sources.hpp"

#include <algorithm>

#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::logs {
namespace {

bool is_chosen(const judge::JudgedSet& set, const Options& options) {
  if (!options.picks_many()) return set.role == model::Role::Server;
  return (options.group.empty() || set.name == options.group) && (!options.role || set.role == options.role);
}

/// True too for a container that the pod lacks, so that reading it tells of the mistake.
bool has_log(const api::Pod& pod, const std::string& container) {
  const auto status = std::ranges::find(pod.containers, container, &api::ContainerStatus::name);
  return status == pod.containers.end() ? !pod.containers.empty() : status->has_run();
}

}  // namespace

void check_choice(const judge::Reconciliation& reconciliation, const Options& options) {
  std::vector<std::string> groups;
  for (const judge::JudgedSet& set : reconciliation.sets) {
    if (is_chosen(set, options)) return;
    groups.push_back(set.name);
  }
  throw Error(
      Fault::Usage, reconciliation.plan.resource.str(),
      options.group.empty() ? "has no pods of that role" : fmt::format("has no such group \"{}\"", options.group),
      fmt::format("--group takes one of these: {}.", text::join(groups)));
}

std::vector<Source> sources_in(const judge::Reconciliation& reconciliation, const Options& options) {
  std::vector<Source> sources;
  for (const judge::JudgedSet& set : reconciliation.sets) {
    if (!is_chosen(set, options)) continue;
    std::vector<const api::Pod*> pods;
    for (const judge::JudgedPod& judged : set.pods) pods.push_back(judged.pod);
    for (const api::Pod& pod : reconciliation.snapshot().stand_in.pods) {
      if (model::StandIn::is_server(pod) == (set.role == model::Role::Server)) pods.push_back(&pod);
    }
    std::ranges::sort(pods, {}, [](const api::Pod* pod) { return std::tie(pod->meta.created, pod->meta.name); });
    // An application keeps the drivers of its earlier attempts.
    if (!options.picks_many() && !pods.empty())
      pods = {reconciliation.serving_pod() != nullptr ? reconciliation.serving_pod() : pods.back()};
    for (const api::Pod* pod : pods) {
      const std::string main = json::text(pod->container(set.wanted != nullptr ? set.wanted->container : ""), "name");
      const std::string& container = options.container.empty() ? main : options.container;
      sources.push_back({pod->ref(), pod->meta.uid, set.name, container, has_log(*pod, container)});
    }
  }
  return sources;
}

bool is_over(const judge::Reconciliation& reconciliation) {
  const auto& lifecycle = reconciliation.assessment.lifecycle;
  if (!lifecycle || !reconciliation.assessment.is_started_job()) return false;
  const bool has_stopped =
      lifecycle->progress == model::Progress::Succeeded || lifecycle->progress == model::Progress::Failed;
  return lifecycle->ended || (has_stopped && !reconciliation.may_restart());
}

Error no_pods(const judge::Reconciliation& reconciliation) {
  return {Fault::NotFound, reconciliation.plan.resource.str(), "has no such pod with a log",
          fmt::format("`{}` says why, and --follow waits for one.", reconciliation.plan.resource.command("status"))};
}

}  // namespace sparkops::logs
