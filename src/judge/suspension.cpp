#include "sparkops/judge/suspension.hpp"

#include <algorithm>

#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/judge/overlay.hpp"
#include "sparkops/judge/queue.hpp"
#include "sparkops/model/queue.hpp"

namespace sparkops::judge {
namespace {

using model::Refusal;

constexpr int suspension_format = 1;

const model::SuspendField& field_of(const Resource& resource) {
  return resource.kind->info().suspend_field.value();
}

const Json& stored_spec(const Resource& resource) {
  return json::member(resource.snapshot.stored.value().body, "spec");
}

std::optional<Suspension> record_on(const Resource& resource) {
  if (!resource.kind->info().suspend_field || !resource.snapshot.stored) return std::nullopt;
  const Json record = json::parse_or_null(resource.snapshot.stored->meta.annotation(api::keys::suspended));
  if (json::integer(record, "version") != suspension_format) return std::nullopt;
  return Suspension{.user = json::text(record, "user"),
                    .time = parse_time(json::text(record, "time")).value_or(Time()),
                    .before = json::member(record, "before"),
                    .is_cluster_wide = json::boolean(record, "clusterWide").value_or(false),
                    .is_resuming = json::boolean(record, "resuming").value_or(false)};
}

/// Where the managedFields were cleared, nothing speaks against the record.
bool is_field_ours(const Resource& resource) {
  const std::string path = "f:" + text::replace_all(field_of(resource).path, ".", ".f:");
  const std::vector<api::SpecOwner>& owners = resource.snapshot.stored.value().spec_owners;
  return owners.empty() || std::ranges::any_of(owners, [&](const api::SpecOwner& owner) {
           return owner.manager == suspend_manager && !json::at(owner.fields.unpack(), path).is_null();
         });
}

Resource with_stored(Resource resource, Json spec, const Suspension& record) {
  api::Object stored = resource.snapshot.stored.value();
  stored.body["spec"] = std::move(spec);
  stored.meta.annotations[api::keys::suspended] = record.encode();
  set_stored(resource.snapshot, std::move(stored));
  return resource;
}

Refusal left_to_kueue(const Resource& resource) {
  return {
      "Kueue decides when its pods run",
      fmt::format("Set spec.active in its Workload instead; `kubectl get workloads.kueue.x-k8s.io -n {}` lists them.",
                  resource.ref().ns)};
}

/// What holds for both directions.
std::optional<Refusal> obstacle_to_writing(const Resource& resource) {
  const model::KindInfo& info = resource.kind->info();
  if (!info.suspend_field)
    return Refusal{fmt::format("a {} cannot be stopped and started again", info.type.kind),
                   "Only a SparkConnect, a RayCluster, a RayService, a Deployment and a StatefulSet can."};
  const api::Metadata& meta = resource.snapshot.wanted.meta;
  if (meta.deleting) return Refusal{"it is being deleted"};
  if (resource.lacks_mark) return refusal_to_write(resource.ref());
  if (info.is_queued_whole && model::kueue::manages(meta)) return left_to_kueue(resource);
  if (meta.annotations.contains(api::keys::suspended) && !record_on(resource))
    return Refusal{fmt::format("its annotation {} cannot be read", api::keys::suspended),
                   "Upgrade the plugin, or remove the annotation."};
  if (const std::string& flag = info.suspend_field->autoscalers_flag;
      !flag.empty() && json::boolean(stored_spec(resource), flag).value_or(false))
    return Refusal{fmt::format("its autoscaler has suspended it, by spec.{}", flag), "Remove that field to start it."};
  return std::nullopt;
}

/// Why the pods that run now might not come back.
std::optional<Refusal> obstacle_to_return(const Reconciliation& reconciliation) {
  const model::Assessment& assessment = reconciliation.assessment;
  const bool is_ours_to_make =
      reconciliation.controller() == nullptr && reconciliation.snapshot().mode == model::OperatorMode::Absent;
  if (is_ours_to_make && !reconciliation.snapshot().may_make_pods())
    return refusal_to_make_pods(reconciliation.plan.resource);
  if (is_ours_to_make && reconciliation.desired.cannot_build) return reconciliation.desired.cannot_build;
  for (const auto* refusal : {&assessment.cannot_replace_server, &assessment.objection, &assessment.clash}) {
    if (*refusal) return *refusal;
  }
  for (const auto* refusals :
       {&reconciliation.plan.refusals, &reconciliation.plan.route_refusals, &reconciliation.routes.login_lapses}) {
    if (!refusals->empty()) return refusals->front();
  }
  return std::nullopt;
}

}  // namespace

std::string Suspension::encode() const {
  return json::dump({{"version", suspension_format},
                     {"user", user},
                     {"time", format_time(time)},
                     {"before", before},
                     {"clusterWide", is_cluster_wide},
                     {"resuming", is_resuming}});
}

bool is_suspended(const Resource& resource) {
  return resource.kind->info().suspend_field && resource.snapshot.stored &&
         field_of(resource).is_set_in(stored_spec(resource));
}

std::optional<Suspension> suspension_of(const Resource& resource) {
  std::optional<Suspension> record = record_on(resource);
  if (!record || record->is_resuming == is_suspended(resource)) return std::nullopt;
  if (record->is_resuming) return record;
  // Someone may have started it by hand, and stopped it again.
  return is_field_ours(resource) ? record : std::nullopt;
}

bool is_half_suspended(const Reconciliation& reconciliation) {
  const auto still_runs = [](const api::Pod& pod) { return pod.takes_room() && !pod.meta.deleting; };
  return is_suspended(*reconciliation.resource) &&
         (reconciliation.all_servers().size() + reconciliation.paused_services().size() > 0 ||
          std::ranges::any_of(reconciliation.snapshot().pods, still_runs));
}

Resource as_suspended(Resource resource, Suspension record) {
  record.before = json::at(stored_spec(resource), field_of(resource).path);
  Json spec = field_of(resource).set_in(stored_spec(resource));
  return with_stored(std::move(resource), std::move(spec), record);
}

Resource as_resumed(Resource resource) {
  Suspension record = suspension_of(resource).value_or(Suspension());
  record.is_resuming = true;
  Json spec = field_of(resource).lifted_from(stored_spec(resource), record.before);
  return with_stored(std::move(resource), std::move(spec), record);
}

std::optional<Refusal> obstacle_to_suspending(const Reconciliation& reconciliation, bool is_asked_for) {
  const Resource& resource = *reconciliation.resource;
  if (auto obstacle = obstacle_to_writing(resource)) return obstacle;
  if (is_suspended(resource)) return std::nullopt;
  if (reconciliation.assessment.cannot_replace_any) return reconciliation.assessment.cannot_replace_any;
  const StringMap& annotations = resource.snapshot.wanted.meta.annotations;
  if (const auto mark = annotations.find(api::keys::keep_running);
      !is_asked_for && mark != annotations.end() && mark->second != "false")
    return Refusal{fmt::format("it has the annotation {}", mark->first),
                   "Name it, with no --idle-for, to stop it anyway."};
  if (auto undone = is_asked_for ? std::nullopt : undone_suspension(resource)) return undone;
  // Kueue would keep room for the pod that waits.
  if (field_of(resource).leaves_waiting_pod && !queue_of(reconciliation).empty()) return left_to_kueue(resource);
  const std::string roll = fmt::format("Run `{}` first.", resource.ref().command("rollout"));
  if (reconciliation.snapshot().stand_in.exists() || reconciliation.keeps_old_server())
    return Refusal{"a rollout of it is not finished", roll};
  if (!is_asked_for && reconciliation.plan.restarts() > 0)
    return Refusal{"its pods differ from its spec, so `resume` would start a spec that was never tried", roll};
  std::optional<Refusal> obstacle = obstacle_to_return(reconciliation);
  if (obstacle) obstacle->cause = "it could not be resumed: " + obstacle->cause;
  return obstacle;
}

std::optional<Refusal> obstacle_to_resuming(const Resource& resource) {
  if (auto obstacle = obstacle_to_writing(resource)) return obstacle;
  const std::optional<Suspension> record = suspension_of(resource);
  const std::string name_it = fmt::format("`{}` starts it.", resource.ref().command("resume"));
  if (!resource.named && !record) return Refusal{"someone suspended it by its spec", name_it};
  if (resource.snapshot.cluster_wide && record && !record->is_cluster_wide)
    return Refusal{fmt::format("{} suspended it, and not by a run with -A", record->user), name_it};
  const Resource resumed = is_suspended(resource) ? as_resumed(resource) : resource;
  const Reconciliation after = reconcile(resumed, {.replaces_pods = false});
  if (after.assessment.is_suspended)
    return Refusal{"another field of its spec suspends it too", "Remove that field first."};
  return after.assessment.cannot_replace_any ? after.assessment.cannot_replace_any : obstacle_to_return(after);
}

std::string reverting_tool(const api::Metadata& meta) {
  std::string marks = meta.label(api::keys::managed_by) == "Helm" ? "meta.helm.sh/" : "";
  for (const StringMap* entries : {&meta.labels, &meta.annotations}) {
    for (const auto& [key, value] : *entries) marks += " " + key;
  }
  for (const api::Writer& writer : meta.writers) marks += " " + writer.manager;
  if (text::contains(marks, "argocd")) return "Argo CD";
  if (text::contains_any(marks, {"fluxcd.io/", "kustomize-controller"})) return "Flux";
  return text::contains(marks, "meta.helm.sh/") ? "Helm" : "";
}

std::string advice_for_reverting_tool(const Resource& resource) {
  const std::string tool = reverting_tool(resource.snapshot.wanted.meta);
  const std::string field = "spec." + field_of(resource).path;
  if (tool.empty()) return {};
  if (tool != "Argo CD") return fmt::format("Leave {} out of what {} applies.", field, tool);
  const api::Ref ref = resource.ref();
  return fmt::format(
      "Add {{group: {}, kind: {}, name: {}, managedFieldsManagers: [{}]}} to the Application's spec.ignoreDifferences, "
      "and "
      "RespectIgnoreDifferences=true to its syncOptions.",
      ref.type.group, ref.type.kind, ref.name, suspend_manager);
}

std::optional<Refusal> undone_suspension(const Resource& resource) {
  const std::optional<Suspension> record = record_on(resource);
  if (!record || record->is_resuming || is_suspended(resource)) return std::nullopt;
  const std::string tool = reverting_tool(resource.snapshot.wanted.meta);
  if (tool.empty()) return std::nullopt;
  return Refusal{fmt::format("its suspension of {} was undone, probably by {}, so it is suspended again only by name",
                             format_time(record->time), tool),
                 fmt::format("{} Then run `{}`, which clears this.", advice_for_reverting_tool(resource),
                             resource.ref().command("resume"))};
}

}  // namespace sparkops::judge
