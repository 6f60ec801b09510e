#include "cluster/rejections.hpp"

#include "sparkops/base/format.hpp"
#include "sparkops/kube/optional_read.hpp"

namespace sparkops::cluster {

std::string Rejections::of(const judge::Resource& resource) {
  const model::KindInfo& info = resource.kind->info();
  if (info.rejection_reason.empty() || !resource.snapshot.stored) return {};
  const auto [warnings, is_new] = warnings_.try_emplace(resource.kind);
  if (is_new) {
    const kube::Query query{.type = api::types::event,
                            .ns = ns_,
                            .fields = fmt::format("type=Warning,involvedObject.kind={}", info.type.kind)};
    warnings->second =
        kube::if_possible([&] { return client_.list(query).value_or(std::vector<api::Object>()); }).value;
  }
  const api::Metadata& stored = resource.snapshot.stored->meta;
  for (const api::Object& event : warnings->second) {
    if (json::text(event.body, "involvedObject.uid") == stored.uid &&
        json::text(event.body, "reason").starts_with(info.rejection_reason) &&
        (stored.generation == 1 || json::text(event.body, "involvedObject.resourceVersion") == stored.resource_version))
      return json::text(event.body, "message");
  }
  return {};
}

}  // namespace sparkops::cluster
