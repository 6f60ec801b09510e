#include "sparkops/inspect/queue.hpp"

#include <algorithm>

#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/judge/queue.hpp"
#include "sparkops/kube/optional_read.hpp"
#include "sparkops/model/queue.hpp"

namespace sparkops::inspect {

namespace {

std::string why_not_admitted(const std::vector<api::Object>& workloads) {
  if (workloads.empty()) return "Kueue has made no Workload for it yet";
  const Json& workload =
      std::ranges::max_element(workloads, {}, [](const api::Object& one) { return one.meta.created; })->body;
  if (json::boolean(workload, "spec.active") == false) return "its Workload is deactivated";
  for (const Json& condition : json::list(workload, "status.conditions")) {
    if (json::text(condition, "type") != "QuotaReserved") continue;
    return json::text(condition, "status") == "True" ? "its quota is reserved, and it awaits admission"
                                                     : json::text(condition, "message");
  }
  return "Kueue has not got to it yet";
}

}  // namespace

judge::QueueStatus queue_status(kube::Client& client, const judge::Reconciliation& reconciliation) {
  using Kind = judge::QueueStatus::Kind;
  const api::Metadata* waiting = judge::waiting_in_queue(reconciliation);
  if (waiting == nullptr) return {};
  const auto workloads = kube::if_possible([&] {
    return client.list({api::types::queued_workload, waiting->ns, model::kueue::job_label + "=" + waiting->uid});
  });
  if (workloads.unread)
    return {Kind::Waiting, "the reason is unknown: " + text::cut(workloads.unread->cause(), ':').first};
  if (workloads.value) return {Kind::Waiting, why_not_admitted(*workloads.value)};
  if (!client.get_path(fmt::format("/apis/{}", api::types::queued_workload.group)))
    return {Kind::NoKueue, "the cluster has no Kueue"};
  return {Kind::Waiting, "the reason is unknown, since the cluster serves no Workloads of Kueue 0.15 or later"};
}

bool never_preempts(kube::Client& client, const api::Ref& queue) {
  const auto cluster_queue =
      kube::if_allowed([&] {
        const auto local = client.get(queue);
        return local ? client.get({api::types::cluster_queue, "", json::text(local->body, "spec.clusterQueue")})
                     : std::nullopt;
      }).value;
  const auto is_never = [&](const std::string& policy) {
    return text::is_one_of(json::text(cluster_queue->body, "spec.preemption." + policy), {"", "Never"});
  };
  return cluster_queue && is_never("withinClusterQueue") && is_never("reclaimWithinCohort") &&
         is_never("borrowWithinCohort.policy");
}

}  // namespace sparkops::inspect
