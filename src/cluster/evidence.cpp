#include "sparkops/cluster/evidence.hpp"

#include "sparkops/drift/references.hpp"
#include "sparkops/kube/optional_read.hpp"

namespace sparkops::cluster {
namespace {

std::optional<api::Pod> try_dry_run(kube::Client& client, const judge::DryRun& question) {
  auto admitted = kube::if_possible([&] { return admit(client, question.pod); });
  if (admitted.unread) return std::nullopt;
  // The dry run was ours, and has to be compared as if the operator had sent it.
  for (api::Writer& writer : admitted.value.meta.writers) writer.manager = question.creator;
  return std::move(admitted.value);
}

using Looked = std::map<api::Ref, std::optional<api::Metadata>>;

/// Reads each object's metadata. A missing object gets empty metadata, which reads as never written.
void get_each(kube::Client& client, Looked& looked) {
  std::vector<std::function<void()>> tasks;
  for (auto& entry : looked) {
    if (entry.second) continue;
    tasks.emplace_back([&client, &entry] {
      entry.second = kube::if_possible([&] {
                       return std::optional(client.get_metadata(entry.first).value_or(api::Metadata()));
                     }).value;
    });
  }
  client.runtime().run_together(tasks);
}

void list_everywhere(kube::Client& client, const api::Type& type, Looked& looked) {
  kube::if_possible([&] {
    client.list_metadata(type, [&](api::Metadata object) {
      if (const auto wanted = looked.find({type, object.ns, object.name}); wanted != looked.end())
        wanted->second = std::move(object);
    });
    return true;
  });
}

}  // namespace

api::Pod admit(kube::Client& client, Json pod) {
  Json& metadata = pod["metadata"];
  // The live pod may have the same name, which would fail the dry run.
  if (metadata.contains("name")) metadata["generateName"] = json::text(metadata, "name") + "-";
  metadata.erase("name");
  Json::array_t owners = json::list(metadata, "ownerReferences");
  std::erase_if(owners, [](const Json& owner) { return json::text(owner, "uid").empty(); });
  for (Json& owner : owners) owner.erase("blockOwnerDeletion");  // Setting it needs a right on the owner.
  metadata["ownerReferences"] = std::move(owners);
  return client.dry_run_pod(pod);
}

judge::Reconciliation examine(kube::Client& client, judge::Resource& resource, const judge::PlanOptions& options) {
  judge::Reconciliation reconciliation = judge::reconcile(resource, options);
  if (reconciliation.dry_runs.empty()) return reconciliation;
  for (const judge::DryRun& question : reconciliation.dry_runs)
    resource.snapshot.dry_runs[question.key] = try_dry_run(client, question);
  return judge::reconcile(resource, options);
}

void read_references(kube::Client& client, std::span<judge::Resource> resources, References which) {
  constexpr std::size_t most_single_reads = 50;
  Looked looked;
  for (judge::Resource& resource : resources) {
    resource.snapshot.references.clear();
    if (which == References::WhereFollowed && !resource.snapshot.follows_references) continue;
    for (const api::Ref& ref : drift::start_time_references(resource.snapshot)) {
      resource.snapshot.references[ref];
      looked[ref];
    }
  }
  if (looked.empty()) return;
  if (looked.size() > most_single_reads) {
    for (const api::Type& type : {api::types::secret, api::types::config_map}) list_everywhere(client, type, looked);
  }
  get_each(client, looked);
  for (judge::Resource& resource : resources) {
    for (auto& [ref, object] : resource.snapshot.references) object = looked.at(ref);
  }
}

}  // namespace sparkops::cluster
