#include "sparkops/cluster/diagnosis.hpp"
#include "sparkops/cluster/events.hpp"

#include <algorithm>
#include <ranges>

#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/judge/losses.hpp"
#include "sparkops/kube/optional_read.hpp"

namespace sparkops::cluster {
namespace {

/// The pod that a standing is about.
struct Patient {
  const judge::JudgedSet* set = nullptr;
  const judge::JudgedPod* judged = nullptr;
  std::optional<judge::Trouble> trouble;
  std::string main_container;
  const api::ContainerStatus* container = nullptr;  // Whose log may tell more. Null where none has run.
};

Patient patient_of(const judge::Reconciliation& reconciliation, const judge::Standing& standing) {
  for (const judge::JudgedSet& set : reconciliation.sets) {
    for (const judge::JudgedPod& judged : set.pods) {
      const api::Pod& pod = *judged.pod;
      if (pod.meta.name != standing.pod) continue;
      Patient patient{&set, &judged, judge::trouble_of(pod),
                      json::text(pod.container(set.wanted != nullptr ? set.wanted->container : ""), "name")};
      const std::string crashed = patient.trouble ? patient.trouble->crashed_container : "";
      for (const api::ContainerStatus& container : pod.containers) {
        const bool holds_up =
            container.init && container.phase == api::ContainerPhase::Running && pod.phase == api::PodPhase::Pending;
        if (container.has_run() &&
            (crashed.empty() ? holds_up || container.name == patient.main_container : container.name == crashed))
          patient.container = &container;
      }
      return patient;
    }
  }
  return {};
}

std::string logs_command(const api::Ref& resource, const Patient& patient) {
  const api::ContainerStatus& container = *patient.container;
  std::string command = resource.command("logs");
  if (patient.set->role != model::Role::Server) command += " --group " + text::shell_quote(patient.set->name);
  if (container.name != patient.main_container) command += " -c " + container.name;
  // Until it runs again, the run that crashed is still the current one.
  return command + (container.phase == api::ContainerPhase::Running && container.restarts > 0 ? " --previous" : "");
}

/// The last warning. A pull's cause is in the first of several that the kubelet repeats together.
std::optional<judge::Event> telling_event(const std::vector<judge::Event>& events) {
  for (const judge::Event& event : events | std::views::reverse) {
    if (event.is_warning && !text::is_one_of(event.message, {"Error: ErrImagePull", "Error: ImagePullBackOff"}))
      return event;
  }
  return std::nullopt;
}

Diagnosis advise_on_losses(const judge::Reconciliation& reconciliation, const judge::Standing& standing) {
  const api::Ref& resource = reconciliation.plan.resource;
  const judge::Losses losses = judge::Losses::on(reconciliation.snapshot().wanted);
  const std::string dismissal = fmt::format("kubectl annotate {} {} -n {} {}-", resource.type.resource(), resource.name,
                                            resource.ns, api::keys::lost_applications);
  if (std::ranges::none_of(standing.lost_applications,
                           [&](const std::string& name) { return losses.by_name.at(name).has_config; }))
    return {"Run the code that deployed them again, or dismiss this.", dismissal};
  return {"To do without them: " + dismissal, resource.command("rollout") + " --restore-serve"};
}

}  // namespace

Diagnosis advise(const judge::Reconciliation& reconciliation, const judge::Standing& standing) {
  const api::Ref& resource = reconciliation.plan.resource;
  if (standing.is_well()) return {};
  if (standing.state == judge::State::RollingOut) return {.next = resource.command("rollout status")};
  if (standing.state == judge::State::Queued) return {.next = "kubectl get workloads.kueue.x-k8s.io -n " + resource.ns};
  if (standing.state == judge::State::Stale)
    return {.next = resource.command(reconciliation.snapshot().stand_in.server() != nullptr ? "rollout" : "diff")};
  if (!standing.lost_applications.empty()) return advise_on_losses(reconciliation, standing);
  if (const auto& objection = reconciliation.assessment.objection)
    return {objection->cause + ". " + objection->hint, resource.command("diff")};

  const Patient patient = patient_of(reconciliation, standing);
  const std::string description =
      fmt::format("kubectl describe {} {} -n {}", resource.type.resource(), resource.name, resource.ns);
  const bool makes_pods = std::ranges::any_of(reconciliation.plan.steps, [](const model::Step& step) {
    return step.part == model::Part::Pods && step.action() == model::Action::Create;
  });
  if (const auto* controller = reconciliation.controller();
      controller != nullptr && controller->setback && !patient.trouble) {
    const bool has_log = patient.container != nullptr || reconciliation.workload->output();
    return {controller->setback->hint, has_log ? resource.command("logs") : description};
  }
  if (patient.judged == nullptr) {
    if (makes_pods && reconciliation.snapshot().mode == model::OperatorMode::Absent)
      return {.next = resource.command("rollout")};
    return {.hint = fmt::format("{} has not made the pods; its log may say why.",
                                reconciliation.resource->kind->info().operator_name),
            .next = description};
  }
  if (patient.judged->stale() && reconciliation.plan.restarts() > 0)
    return {"The spec has changed since that pod was made, which may mend it.", resource.command("rollout")};
  return {patient.trouble ? patient.trouble->hint : "",
          patient.container != nullptr ? logs_command(resource, patient)
                                       : fmt::format("kubectl describe pod {} -n {}", standing.pod, resource.ns)};
}

Diagnosis diagnose(kube::Client& client, const judge::Reconciliation& reconciliation, const judge::Standing& standing) {
  Diagnosis diagnosis = advise(reconciliation, standing);
  if (standing.is_well() || standing.state == judge::State::RollingOut || standing.state == judge::State::Stale ||
      standing.state == judge::State::Queued || !standing.lost_applications.empty())
    return diagnosis;
  const Patient patient = patient_of(reconciliation, standing);
  const api::Object& resource = reconciliation.snapshot().wanted;
  const api::Pod* pod = patient.judged != nullptr ? patient.judged->pod : nullptr;
  const auto events = kube::if_possible([&] {
    return pod != nullptr ? list_events(client, pod->ref(), pod->meta.uid)
                          : list_events(client, resource.ref(), resource.meta.uid);
  });
  diagnosis.event = telling_event(events.value);
  if (events.unread) diagnosis.unread.push_back(text::cut(events.unread->cause(), ':').first);
  if (patient.container == nullptr) return diagnosis;

  const auto log = kube::if_possible([&] { return telling_log(client, *pod, patient.container->name); });
  if (log.unread) diagnosis.unread.push_back(text::cut(log.unread->cause(), ':').first);
  diagnosis.log = judge::error_lines(log.value);
  if (diagnosis.log.empty() && (standing.state != judge::State::Starting || standing.is_overdue))
    diagnosis.log = judge::last_words(log.value, 3);
  return diagnosis;
}

}  // namespace sparkops::cluster
