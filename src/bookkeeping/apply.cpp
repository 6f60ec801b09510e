#include "sparkops/bookkeeping/apply.hpp"

#include "sparkops/base/crypto.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/match.hpp"
#include "sparkops/base/redact.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/base/version.hpp"

namespace sparkops::bookkeeping {
namespace {

Json with_uid(Json body, const std::string& uid) {
  body["metadata"]["uid"] = uid;
  return body;
}

void create_without_takeover(kube::Client& client, const model::Step& step, bool dry_run) {
  if (const auto existing = client.get(step.target)) {
    const Json::array_t& owners = json::list(step.desired(), "metadata.ownerReferences");
    // The operator, or another run, was a moment faster.
    if (!owners.empty() && existing->meta.owned_by(json::text(owners.front(), "uid"))) return;
    throw Error(Fault::Conflict, step.target.str(), "exists, and is not ours",
                "Rename or delete it; it is never taken over.");
  }
  client.apply(step.target.type, step.desired(), {.dry_run = dry_run});
}

/// Our Roles allow patching only pods/status, which also accepts labels. The built-in `edit` role allows only the pod
/// itself. So both are tried.
void label_pod(kube::Client& client, const api::Ref& pod, const Json& patch, bool dry_run) {
  try {
    client.patch(pod, kube::PatchFormat::Merge, patch, {.dry_run = dry_run, .subresource = "status"});
  } catch (const Error& error) {
    if (error.fault() != Fault::Forbidden) throw;
    client.patch(pod, kube::PatchFormat::Merge, patch, {.dry_run = dry_run});
  }
}

void write_step(kube::Client& client, const model::Step& step, bool dry_run) {
  const auto merge = [&](const Json& patch) {
    client.patch(step.target, kube::PatchFormat::Merge, with_uid(patch, step.uid()), {.dry_run = dry_run});
  };
  match(
      step.operation, [&](const model::Creation&) { create_without_takeover(client, step, dry_run); },
      [&](const model::Update& update) {
        Json desired = with_uid(update.desired, update.uid);
        Json removals = update.removals;
        if (!update.resource_version.empty())
          (removals.is_null() ? desired : removals)["metadata"]["resourceVersion"] = update.resource_version;
        if (!removals.is_null()) merge(removals);
        client.apply(step.target.type, desired, {.dry_run = dry_run, .force = true});
      },
      [&](const model::Patch& patch) {
        const bool labels_pod = step.part == model::Part::Route && step.target.type == api::types::pod;
        labels_pod ? label_pod(client, step.target, with_uid(patch.patch, patch.uid), dry_run) : merge(patch.patch);
      },
      [&](const model::Deletion& deletion) { client.remove(step.target, {.uid = deletion.uid, .dry_run = dry_run}); },
      [](const model::Replacement&) { throw std::logic_error("only a rollout replaces a pod"); });
}

}  // namespace

void apply_step(const cluster::Session& session, const api::Object& resource, const model::Step& step, bool dry_run) {
  write_step(session.client, step, dry_run);
  if (dry_run) return;
  constexpr std::array done{"Created", "Updated", "Deleted"};
  const std::string reason = done.at(static_cast<std::size_t>(step.action()));
  const bool explained = step.action() != model::Action::Create && !step.reasons.empty();
  const std::string message =
      text::lower(reason) + " " + step.target.brief() + (explained ? ": " + step.reasons.front() : "");
  if (session.is_verbose || !step.is_detail) session.console.action(message);
  record_event(session, resource, reason, message);
}

api::Object patch_metadata(kube::Client& client, const api::Ref& ref, const std::string& uid, const Json& metadata,
                           bool dry_run) {
  return client.patch(ref, kube::PatchFormat::Merge, with_uid({{"metadata", metadata}}, uid), {.dry_run = dry_run});
}

void report(const cluster::Session& session, const api::Object& resource, std::string_view reason,
            const std::string& message) {
  session.console.action(message);
  record_event(session, resource, reason, message);
}

void record_event(const cluster::Session& session, const api::Object& resource, std::string_view reason,
                  const std::string& message, model::Severity severity) {
  constexpr std::size_t longest_message = 1000;
  const std::string time = format_time(session.runtime().now());
  Json event = api::new_manifest({api::types::event, resource.meta.ns,
                                  resource.meta.name.substr(0, 200) +
                                      fmt::format(".{:x}", now().time_since_epoch().count()) + crypto::random_hex(4)});
  event.update({{"involvedObject",
                 {{"apiVersion", resource.type.api_version()},
                  {"kind", resource.type.kind},
                  {"namespace", resource.meta.ns},
                  {"name", resource.meta.name},
                  {"uid", resource.meta.uid}}},
                {"reason", reason},
                // Only the first line: more people may read Events than may read a pod's log.
                {"message", redact::text(text::cut(message, '\n').first).substr(0, longest_message)},
                {"type", severity == model::Severity::Warning ? "Warning" : "Normal"},
                {"source", {{"component", product_name}}},
                {"firstTimestamp", time},
                {"lastTimestamp", time},
                {"count", 1}});
  try {
    session.client.create(api::types::event, event);
  } catch (const Error& error) {
    if (error.fault() == Fault::Interrupted) throw;
  }
}

}  // namespace sparkops::bookkeeping
