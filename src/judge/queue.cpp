#include "sparkops/judge/queue.hpp"

#include "sparkops/base/text.hpp"
#include "sparkops/model/queue.hpp"

namespace sparkops::judge {

std::string queue_of(const Reconciliation& pass) {
  const std::string& own = pass.snapshot().resource.meta.label(model::kueue::queue_label);
  if (!own.empty()) return own;
  if (const api::Pod* server = pass.server(); server != nullptr && model::kueue::manages(server->meta))
    return server->meta.label(model::kueue::queue_label);
  return json::text(
      json::member(json::at(pass.desired.pods.front().pod, "metadata.labels"), model::kueue::queue_label));
}

const api::Metadata* waiting_in_queue(const Reconciliation& pass) {
  const api::Metadata& resource = pass.snapshot().resource.meta;
  if (pass.assessment.activity == model::Activity::Suspended)
    return pass.subject->kind->info().is_queued_whole && model::kueue::manages(resource) ? &resource : nullptr;
  const api::Pod* server = pass.server();
  const bool is_gated = server != nullptr && server->reason == "SchedulingGated" &&
                        text::contains(server->spec.text(), model::kueue::admission_gate);
  return is_gated ? &server->meta : nullptr;
}

}  // namespace sparkops::judge
