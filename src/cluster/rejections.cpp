#include "cluster/rejections.hpp"

#include "sparkops/base/format.hpp"
#include "sparkops/kube/optional_read.hpp"

namespace sparkops::cluster {

std::string Rejections::of(const judge::Subject& subject) {
  const model::KindInfo& info = subject.kind->info();
  if (info.rejection_reason.empty() || !subject.snapshot.stored) return {};
  const auto [warnings, is_new] = warnings_.try_emplace(subject.kind);
  if (is_new) {
    const kube::Query query{.type = api::types::event,
                            .ns = ns_,
                            .fields = fmt::format("type=Warning,involvedObject.kind={}", info.type.kind)};
    warnings->second =
        kube::if_possible([&] { return client_.list(query).value_or(std::vector<api::Object>()); }).value;
  }
  const api::Metadata& resource = subject.snapshot.stored->meta;
  for (const api::Object& event : warnings->second) {
    if (json::text(event.body, "involvedObject.uid") == resource.uid &&
        json::text(event.body, "reason").starts_with(info.rejection_reason) &&
        (resource.generation == 1 ||
         json::text(event.body, "involvedObject.resourceVersion") == resource.resource_version))
      return json::text(event.body, "message");
  }
  return {};
}

}  // namespace sparkops::cluster
