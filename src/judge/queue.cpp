#include "sparkops/judge/queue.hpp"

#include "sparkops/base/text.hpp"
#include "sparkops/model/queue.hpp"

namespace sparkops::judge {

std::string queue_of(const Reconciliation& reconciliation) {
  const std::string& own = reconciliation.snapshot().wanted.meta.label(model::kueue::queue_label);
  if (!own.empty()) return own;
  if (const api::Pod* server = reconciliation.server(); server != nullptr && model::kueue::manages(server->meta))
    return server->meta.label(model::kueue::queue_label);
  return json::text(
      json::member(json::at(reconciliation.desired.server().pod, "metadata.labels"), model::kueue::queue_label));
}

const api::Metadata* waiting_in_queue(const Reconciliation& reconciliation) {
  const api::Metadata& resource = reconciliation.snapshot().wanted.meta;
  if (reconciliation.assessment.is_suspended)
    return reconciliation.resource->kind->info().is_queued_whole && model::kueue::manages(resource) ? &resource
                                                                                                    : nullptr;
  const api::Pod* server = reconciliation.server();
  const bool is_gated = server != nullptr && server->reason == "SchedulingGated" &&
                        text::contains(server->spec.text(), model::kueue::admission_gate);
  return is_gated ? &server->meta : nullptr;
}

}  // namespace sparkops::judge
