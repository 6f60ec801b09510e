#include "rollout/plan/store_resource.hpp"

#include "sparkops/judge/overlay.hpp"
#include "sparkops/judge/suspension.hpp"

namespace sparkops::rollout {
namespace {

/// RFC 7386, which nlohmann/json can apply and cannot make.
Json merge_patch_between(const Json& from, const Json& to) {
  if (!from.is_object() || !to.is_object()) return to;
  Json patch = Json::object();
  for (const auto& [key, value] : json::fields(from)) {
    if (!to.contains(key)) patch[key] = nullptr;
  }
  for (const auto& [key, value] : json::fields(to)) {
    if (json::member(from, key) != value) patch[key] = merge_patch_between(json::member(from, key), value);
  }
  return patch;
}

}  // namespace

api::Object store_resource(kube::Client& client, const judge::Resource& resource, bool dry_run,
                           const std::optional<model::Brake>& brake) {
  const model::Snapshot& snapshot = resource.snapshot;
  const kube::WriteOptions options{.dry_run = dry_run, .strict = true};
  if (!snapshot.stored) {
    Json manifest = api::new_manifest(resource.ref());
    manifest["metadata"].merge_patch(Json(json::fields(judge::metadata_patch({}, snapshot.wanted.meta))));
    manifest["spec"] = snapshot.pending_spec;
    return client.create(resource.ref().type, manifest, options);
  }
  Json patch = {{"metadata", judge::metadata_patch(snapshot.stored->meta, snapshot.wanted.meta)}};
  patch["metadata"]["uid"] = snapshot.stored->meta.uid;
  // A list is written whole, so an autoscaler's count in it must still be the one that we read.
  if (!dry_run) patch["metadata"]["resourceVersion"] = snapshot.stored->meta.resource_version;
  if (!snapshot.pending_spec.is_null())
    patch["spec"] = merge_patch_between(json::member(snapshot.stored->body, "spec"), snapshot.pending_spec);
  if (brake) patch.update(brake->patch(), true);
  return client.patch(resource.ref(), kube::PatchFormat::Merge, patch, options);
}

api::Object store_suspension(kube::Client& client, const api::Object& stored, const api::Object& wanted, bool dry_run) {
  Json patch = {{"metadata", judge::metadata_patch(stored.meta, wanted.meta)},
                {"spec", merge_patch_between(json::member(stored.body, "spec"), json::member(wanted.body, "spec"))}};
  patch["metadata"]["uid"] = stored.meta.uid;
  if (!dry_run) patch["metadata"]["resourceVersion"] = stored.meta.resource_version;
  return client.patch(stored.ref(), kube::PatchFormat::Merge, patch,
                      {.dry_run = dry_run, .strict = true, .manager = judge::suspend_manager});
}

}  // namespace sparkops::rollout
