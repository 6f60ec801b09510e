#include "rollout/trial/trial_pod.hpp"

#include <algorithm>

#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/base/version.hpp"
#include "sparkops/bookkeeping/lease.hpp"
#include "sparkops/judge/queue.hpp"
#include "sparkops/model/queue.hpp"

namespace sparkops::rollout {
namespace {

StringMap harmless_labels(const judge::Reconciliation& reconciliation, StringMap labels) {
  std::vector<std::string> prefixes = reconciliation.resource->kind->info().own_label_prefixes;
  prefixes.insert(prefixes.end(), {api::keys::prefix, model::kueue::prefix});
  std::erase_if(labels, [&](const auto& label) {
    return std::ranges::any_of(prefixes, [&](const std::string& prefix) { return label.first.starts_with(prefix); });
  });
  for (const auto& [name, service] : reconciliation.snapshot().related->all(api::types::service)) {
    const StringMap selector = json::string_map(service.body, "spec.selector");
    if (!std::ranges::includes(labels, selector)) continue;
    for (const auto& [key, value] : selector) labels.erase(key);
  }
  return labels;
}

bool calls_a_peer(const Json& probe) {
  const std::string host = json::text(probe, "httpGet.host") + json::text(probe, "tcpSocket.host");
  return !text::is_one_of(host, {"", "localhost", "127.0.0.1", "::1"}) ||
         text::contains_any(text::join(json::strings(probe, "exec.command"), " "), {".svc", "-svc"});
}

/// How long the kubelet would let a probe fail.
Duration leeway_of(const Json& probe) {
  const auto seconds = [&](const char* field, std::int64_t usual) {
    return std::clamp<std::int64_t>(json::integer(probe, field).value_or(usual), 0, 100'000);
  };
  return std::chrono::seconds(seconds("periodSeconds", 10) * seconds("failureThreshold", 3) +
                              seconds("initialDelaySeconds", 0));
}

/// The owner is not made the controller, since Kueue would then let the Job bypass its queue.
void set_plain_owner(Json& job, const api::Type& type, const api::Metadata& owner) {
  api::set_owner(job, type, owner);
  if (!owner.uid.empty()) job["metadata"]["ownerReferences"][0].erase("controller");
}

/// The same probe, asked soon and often, and unable to kill the pod.
Json hurried(Json probe) {
  probe.erase("terminationGracePeriodSeconds");
  probe.update(
      {{"initialDelaySeconds", 0}, {"periodSeconds", 2}, {"successThreshold", 1}, {"failureThreshold", 100'000}});
  return probe;
}

}  // namespace

Json isolated(const judge::Reconciliation& reconciliation, const Json& like, Json spec) {
  StringMap labels = harmless_labels(reconciliation, json::string_map(like, "metadata.labels"));
  labels[api::keys::trial] = bookkeeping::bookkeeping_name(reconciliation.plan.resource);
  Json::object_t annotations = json::fields(like, "metadata.annotations");
  std::erase_if(annotations, [](const auto& annotation) { return annotation.first.starts_with(model::kueue::prefix); });
  Json pod = api::new_manifest({api::types::pod, reconciliation.plan.resource.ns, ""});
  pod["metadata"] = {{"namespace", reconciliation.plan.resource.ns},
                     {"generateName", "trial-"},
                     {"annotations", annotations},
                     {"labels", labels}};
  for (const char* key : {"hostname", "subdomain", "schedulingGates", "readinessGates", "priorityClassName", "priority",
                          "preemptionPolicy"})
    spec.erase(key);
  spec["restartPolicy"] = "Never";
  spec["terminationGracePeriodSeconds"] = 1;
  for (Json& container : spec["containers"]) container.erase("lifecycle");
  pod["spec"] = std::move(spec);
  return pod;
}

void keep_probes(Trial& trial) {
  constexpr Duration slack = std::chrono::seconds(15);
  constexpr Duration longest = std::chrono::minutes(2);  // Counted from when the server answers.
  for (Json& container : trial.pod["spec"]["containers"]) {
    // A pod does not show that its liveness probe passes, so that probe runs as whichever of these is unused.
    std::vector<std::string> slots{"startupProbe", "readinessProbe"};
    for (const std::string name : {"startupProbe", "readinessProbe", "livenessProbe"}) {
      const Json probe = json::member(container, name);
      container.erase(name);
      if (probe.is_null()) continue;
      const auto slot = name == "livenessProbe" ? slots.begin() : std::ranges::find(slots, name);
      if (calls_a_peer(probe) || slot == slots.end()) {
        trial.left_out.push_back(
            fmt::format("the {} of {}, {}", name, json::text(container, "name"),
                        slot == slots.end() ? "which cannot run beside the other two" : "which calls another pod"));
        continue;
      }
      trial.time_for_probes = std::max(trial.time_for_probes, std::min(leeway_of(probe), longest) + slack);
      container[*slot] = hurried(probe);
      slots.erase(slot);
    }
  }
}

Json trial_job(const judge::Reconciliation& reconciliation, const std::string& name, const Json& pod) {
  const api::Object& resource = reconciliation.snapshot().wanted;
  Json job = api::new_manifest({api::types::job, resource.meta.ns, name});
  job["metadata"]["labels"] = {{api::keys::trial, bookkeeping::bookkeeping_name(resource.ref())},
                               {api::keys::managed_by, product_name}};
  set_plain_owner(job, resource.type, resource.meta);
  if (const std::string queue = judge::queue_of(reconciliation); !queue.empty())
    job["metadata"]["labels"][model::kueue::queue_label] = queue;
  job["spec"] = {{"backoffLimit", 0},
                 {"activeDeadlineSeconds", trial_life_without_us.count()},
                 {"ttlSecondsAfterFinished", 15},
                 {"template", {{"metadata", json::member(pod, "metadata")}, {"spec", json::member(pod, "spec")}}}};
  json::erase(job, "spec.template.metadata.generateName");
  return job;
}

Json stand_in_job(const judge::Reconciliation& reconciliation, const std::string& name, const Json& pod) {
  Json job = trial_job(reconciliation, name, pod);
  Json& labels = job["metadata"]["labels"];
  labels.erase(api::keys::trial);
  labels.update({{api::keys::stand_in, "server"},
                 {reconciliation.resource->kind->info().name_label, reconciliation.plan.resource.name}});
  job["spec"].update({{"completions", endless_pods}, {"parallelism", 1}});  // A server may also exit with 0.
  json::erase(job, "spec.template.metadata.ownerReferences");
  return job;
}

Json worker_job(const judge::Reconciliation& reconciliation, const std::string& name, Json pod,
                const api::Pod& server) {
  const std::string host = text::contains(server.ip, ":") ? "[" + server.ip + "]" : server.ip;
  Json& container = pod["spec"]["containers"][0];
  // These come first, since a variable can refer only to those before it.
  Json::array_t variables{{{"name", model::trial_server_host}, {"value", host}},
                          {{"name", model::trial_server_uid}, {"value", server.meta.uid}}};
  std::ranges::copy(json::list(container, "env"), std::back_inserter(variables));
  container["env"] = std::move(variables);
  Json job = trial_job(reconciliation, name, pod);
  job["spec"].erase("activeDeadlineSeconds");
  set_plain_owner(job, api::types::pod, server.meta);
  return job;
}

}  // namespace sparkops::rollout
