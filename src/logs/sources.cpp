#include "logs/sources.hpp"

#include <algorithm>

#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::logs {
namespace {

bool is_chosen(const engine::JudgedSet& set, const Options& options) {
  if (!options.picks_many()) return set.role == model::Role::Server;
  return (options.group.empty() || set.name == options.group) && (!options.role || set.role == options.role);
}

}  // namespace

void check_choice(const engine::Reconciliation& pass, const Options& options) {
  std::vector<std::string> groups;
  for (const engine::JudgedSet& set : pass.sets) {
    if (is_chosen(set, options)) return;
    groups.push_back(set.name);
  }
  throw Error(
      Fault::Usage, pass.plan.resource.str(),
      options.group.empty() ? "has no pods of that role" : fmt::format("has no such group \"{}\"", options.group),
      fmt::format("--group takes one of these: {}.", text::join(groups)));
}

std::vector<Source> sources_in(const engine::Reconciliation& pass, const Options& options) {
  std::vector<Source> sources;
  for (const engine::JudgedSet& set : pass.sets) {
    if (!is_chosen(set, options)) continue;
    std::vector<const api::Pod*> pods;
    for (const engine::JudgedPod& judged : set.pods) pods.push_back(judged.pod);
    std::ranges::sort(pods, {}, [](const api::Pod* pod) { return std::tie(pod->meta.created, pod->meta.name); });
    // An application keeps the drivers of its earlier attempts.
    if (!options.picks_many() && !pods.empty()) pods = {pass.server() != nullptr ? pass.server() : pods.back()};
    for (const api::Pod* pod : pods) {
      const std::string main = json::text(pod->container(set.wanted != nullptr ? set.wanted->container : ""), "name");
      sources.push_back({pod->ref(), pod->meta.uid, set.name, options.container.empty() ? main : options.container});
    }
  }
  return sources;
}

Error no_pods(const engine::Reconciliation& pass) {
  return {Fault::NotFound, pass.plan.resource.str(), "has no such pod now",
          fmt::format("`{}` says why, and --follow waits for one.", pass.plan.resource.command("status"))};
}

}  // namespace sparkops::logs
