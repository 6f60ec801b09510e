#include "rollout/handover/services.hpp"

#include <algorithm>

#include "sparkops/api/names.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::rollout {
namespace {

StringMap selector_of(const api::Object& service) {
  return json::string_map(service.body, "spec.selector");
}

}  // namespace

bool selects(const api::Object& service, const StringMap& labels) {
  const StringMap selector = selector_of(service);
  return !selector.empty() && std::ranges::includes(labels, selector);
}

bool has_mesh_proxy(const api::Pod& pod) {
  return std::ranges::any_of(pod.containers, [](const api::ContainerStatus& container) {
    return text::is_one_of(container.name, {"istio-proxy", "linkerd-proxy", "kuma-sidecar", "consul-dataplane"});
  });
}

bool has_route(const judge::Reconciliation& reconciliation, const api::Object& service) {
  const model::RelatedObjects& related = *reconciliation.snapshot().related;
  const auto leads_there = [&](const auto& route) { return route::leads_to(route.second, service.meta.name); };
  return text::is_one_of(service.meta.label(api::keys::endpoint), {"", name_of(reconciliation.main_endpoint().name)}) &&
         std::ranges::any_of(std::array{api::types::ingress, api::types::grpc_route, api::types::http_route},
                             [&](const api::Type& type) {
                               return related.visibility(type) == model::Visibility::Unread ||
                                      std::ranges::any_of(related.all(type), leads_there);
                             });
}

Json stand_in_manifest(const judge::Reconciliation& reconciliation) {
  const model::Snapshot& snapshot = reconciliation.snapshot();
  const auto& services = snapshot.related->all(api::types::service);
  StringMap needed = reconciliation.main_endpoint().backend.selector;
  for (const auto& [name, service] : services) {
    if (service.meta.owned_by(snapshot.wanted.meta.uid)) needed.merge(selector_of(service));
  }
  Json pod = reconciliation.workload->handover()->stand_in();
  for (const auto& [name, service] : services) {
    if (!selects(service, json::string_map(pod, "metadata.labels"))) continue;
    for (const auto& [key, value] : selector_of(service)) {
      if (!needed.contains(key) && !key.starts_with(api::keys::prefix)) pod["metadata"]["labels"].erase(key);
    }
  }
  return pod;
}

std::vector<std::string> unswitched_services(const judge::Reconciliation& reconciliation) {
  std::vector<std::string> names;
  for (const auto& [name, service] : reconciliation.snapshot().related->all(api::types::service)) {
    if (!service.meta.owned_by(reconciliation.snapshot().wanted.meta.uid) &&
        selects(service, reconciliation.server()->meta.labels))
      names.push_back(service.ref().brief());
  }
  return names;
}

std::vector<const api::Object*> routed_services(const judge::Reconciliation& reconciliation, const api::Pod& server) {
  std::vector<const api::Object*> services;
  for (const auto& [name, service] : reconciliation.snapshot().related->all(api::types::service)) {
    if (selects(service, server.meta.labels) && (has_mesh_proxy(server) || has_route(reconciliation, service)))
      services.push_back(&service);
  }
  return services;
}

bool is_behind_route(const judge::Reconciliation& reconciliation) {
  if (reconciliation.server() != nullptr && has_mesh_proxy(*reconciliation.server())) return true;
  return std::ranges::any_of(reconciliation.snapshot().related->all(api::types::service), [&](const auto& entry) {
    return entry.second.meta.owned_by(reconciliation.snapshot().wanted.meta.uid) &&
           has_route(reconciliation, entry.second);
  });
}

bool is_selected(const api::Pod& pod, const model::Snapshot& snapshot) {
  return std::ranges::any_of(snapshot.related->all(api::types::service), [&](const auto& entry) {
    return entry.second.meta.owned_by(snapshot.wanted.meta.uid) && selects(entry.second, pod.meta.labels);
  });
}

}  // namespace sparkops::rollout
