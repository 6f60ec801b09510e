#include "sparkops/cluster/queue.hpp"

#include <algorithm>

#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/judge/queue.hpp"
#include "sparkops/kube/optional_read.hpp"
#include "sparkops/model/queue.hpp"

namespace sparkops::cluster {

std::optional<std::string> why_queued(kube::Client& client, const judge::Reconciliation& reconciliation) {
  const api::Metadata* waiting = judge::waiting_in_queue(reconciliation);
  if (waiting == nullptr) return "";
  const auto workloads = kube::if_possible([&] {
    return client.list({api::types::queued_workload, waiting->ns, model::kueue::job_label + "=" + waiting->uid});
  });
  if (workloads.unread) return "why is unknown: " + text::cut(workloads.unread->cause(), ':').first;
  if (!workloads.value && !client.get_path(fmt::format("/apis/{}", api::types::queued_workload.group)))
    return std::nullopt;
  if (!workloads.value) return "why is unknown, since the cluster serves no Workloads of Kueue 0.15 or later";
  if (workloads.value->empty()) return "Kueue has made no Workload for it yet";
  const Json& workload =
      std::ranges::max_element(*workloads.value, {}, [](const api::Object& one) { return one.meta.created; })->body;
  if (json::boolean(workload, "spec.active") == false) return "its Workload is deactivated";
  for (const Json& condition : json::list(workload, "status.conditions")) {
    if (json::text(condition, "type") != "QuotaReserved") continue;
    return json::text(condition, "status") == "True" ? "its quota is reserved, and it awaits admission"
                                                     : json::text(condition, "message");
  }
  return "Kueue has not got to it yet";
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

}  // namespace sparkops::cluster
