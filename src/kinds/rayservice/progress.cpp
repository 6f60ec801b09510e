#include "kinds/rayservice/progress.hpp"

#include <algorithm>

#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/kinds/ray/nested.hpp"
#include "sparkops/model/builders.hpp"

namespace sparkops::rayservice {
namespace {

using Kind = model::Setback::Kind;

/// A traceback ends in its cause.
std::string gist_of(const std::string& message) {
  const std::vector<std::string> lines = text::split(text::trim(message), '\n');
  return lines.empty() ? "Serve does not say why" : text::shortened(text::trim(lines.back()), 300);
}

Progress of_applications(const Spec& spec, const ClusterStatus& cluster) {
  Progress progress;
  std::set<std::string> awaited = spec.applications;
  for (const auto& [name, application] : cluster.applications) {
    if (application.status == "RUNNING") {
      awaited.erase(name);
      continue;
    }
    awaited.insert(name);
    if (!text::is_one_of(application.status, {"DEPLOY_FAILED", "UNHEALTHY"})) continue;
    progress.setback = {application.status == "UNHEALTHY" ? Kind::Passing : Kind::Final,
                        fmt::format("the application {} is {} on {}: {}", name, application.status, cluster.name,
                                    gist_of(application.message)),
                        "Correct serveConfigV2, or the image.", true};
  }
  if (!awaited.empty())
    progress.awaited = fmt::format("{} to run on {}", text::join({awaited.begin(), awaited.end()}), cluster.name);
  return progress;
}

/// KubeRay has seen the spec, and has no cluster under way.
Progress of_unfollowed_edit(const Spec& spec, const Status& status, const model::Snapshot& snapshot) {
  // Right after a switch, KubeRay has yet to name the next cluster. A difference that lasts longer comes from a
  // webhook.
  constexpr std::chrono::seconds next_reconcile(6);
  if (spec.may_switch() && !spec.strategy.empty() && snapshot.now - status.updated > next_reconcile) return {};
  const std::vector<model::Change> lacked = lacked_by(snapshot.child(ray::type, status.active.name), snapshot);
  if (lacked.empty()) return {};
  return {"KubeRay to make a cluster of this spec",
          model::Setback{Kind::Ignored,
                         fmt::format("KubeRay has made no cluster for the edit of {}, {}", model::fields_of(lacked),
                                     spec.may_switch() ? "as under its ENABLE_ZERO_DOWNTIME=false"
                                                       : "because upgradeStrategy.type is None"),
                         "Set spec.upgradeStrategy.type to NewCluster."}};
}

}  // namespace

std::vector<model::Change> lacked_by(const api::Object* cluster, const model::Snapshot& snapshot) {
  if (cluster == nullptr || snapshot.wanted.meta.spec_written() < cluster->meta.created) return {};
  std::vector<model::Change> changes =
      ClusterEdit(json::member(cluster->body, "spec"), json::member(snapshot.spec(), "rayClusterConfig"), cluster)
          .noticed;
  std::erase_if(changes, [](const model::Change& change) { return !change.after; });  // A webhook may have added it.
  return changes;
}

std::optional<model::Setback> read_warning(const std::string& reason, const std::string& message) {
  if (!reason.starts_with("FailedTo")) return std::nullopt;
  const std::size_t error = message.find("err: ");
  const std::string cause = text::shortened(error == std::string::npos ? message : message.substr(error + 5), 600);
  // KubeRay's first calls to a new head usually time out.
  if (!text::contains(message, "fail: 400")) return model::Setback{Kind::Passing, cause};
  return model::Setback{Kind::Final, "Serve turns the config down: " + cause, "Correct serveConfigV2.", true};
}

Progress progress_of(const Spec& spec, const Status& status, const model::Snapshot& snapshot) {
  if (!status.objection.empty())
    return {"KubeRay to accept the spec",
            model::Setback{Kind::Final, "KubeRay has given up: " + status.objection, "Correct the spec."}};
  if (spec.suspended) return {status.is_suspended ? "" : "KubeRay to delete the clusters"};
  // Until a first cluster serves, KubeRay writes its generation only along with some other news.
  const bool is_first = status.active.name.empty() && !status.pending.name.empty();
  if (!status.is_current && !is_first) return {"KubeRay to take up the spec"};
  if (!status.pending.name.empty()) {
    Progress progress = of_applications(spec, status.pending);
    if (progress.awaited.empty()) progress.awaited = "KubeRay to switch to " + status.pending.name;
    return progress;
  }
  if (status.active.name.empty()) return {"KubeRay to make a cluster"};
  Progress unfollowed = of_unfollowed_edit(spec, status, snapshot);
  return unfollowed.setback ? unfollowed : of_applications(spec, status.active);
}

}  // namespace sparkops::rayservice
