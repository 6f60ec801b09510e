#include "sparkops/judge/advice.hpp"

#include <algorithm>

#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/judge/losses.hpp"
#include "sparkops/judge/suspension.hpp"

namespace sparkops::judge {
namespace {

std::string logs_command(const api::Ref& resource, const BlamedPod& blamed) {
  const api::ContainerStatus& container = *blamed.container;
  std::string command = resource.command("logs");
  if (blamed.set->role != model::Role::Server) command += " --group " + text::shell_quote(blamed.set->name);
  if (container.name != blamed.main_container) command += " -c " + container.name;
  // Until the container runs again, its current log is that of the crash, so --previous is not needed.
  return command + (container.phase == api::ContainerPhase::Running && container.restarts > 0 ? " --previous" : "");
}

Advice advise_on_losses(const Reconciliation& reconciliation, const Standing& standing) {
  const api::Ref& resource = reconciliation.plan.resource;
  const Losses losses = Losses::on(reconciliation.snapshot().wanted);
  const std::string dismissal = fmt::format("kubectl annotate {} {} -n {} {}-", resource.type.resource(), resource.name,
                                            resource.ns, api::keys::lost_applications);
  if (std::ranges::none_of(standing.lost_applications,
                           [&](const std::string& name) { return losses.by_name.at(name).has_config; }))
    return {"Deploy the applications again from their code, or dismiss this report.", dismissal};
  return {"To give the applications up instead: " + dismissal, resource.command("rollout") + " --restore-serve"};
}

}  // namespace

BlamedPod blamed_pod(const Reconciliation& reconciliation, const Standing& standing) {
  for (const JudgedSet& set : reconciliation.sets) {
    for (const JudgedPod& judged : set.pods) {
      const api::Pod& pod = *judged.pod;
      if (pod.meta.name != standing.pod) continue;
      BlamedPod blamed{&set, &judged, trouble_of(pod),
                       json::text(pod.container(set.wanted != nullptr ? set.wanted->container : ""), "name")};
      const std::string crashed = blamed.trouble ? blamed.trouble->crashed_container : "";
      for (const api::ContainerStatus& container : pod.containers) {
        const bool holds_up =
            container.init && container.phase == api::ContainerPhase::Running && pod.phase == api::PodPhase::Pending;
        if (container.has_run() &&
            (crashed.empty() ? holds_up || container.name == blamed.main_container : container.name == crashed))
          blamed.container = &container;
      }
      return blamed;
    }
  }
  return {};
}

Advice advise(const Reconciliation& reconciliation, const Standing& standing) {
  const api::Ref& resource = reconciliation.plan.resource;
  if (standing.state == State::Suspended && is_suspended(*reconciliation.resource))
    return {.next = resource.command(is_half_suspended(reconciliation) ? "suspend" : "resume")};
  if (standing.is_well()) return {};
  if (standing.state == State::RollingOut) return {.next = resource.command("rollout status")};
  if (standing.state == State::Queued) return {.next = "kubectl get workloads.kueue.x-k8s.io -n " + resource.ns};
  if (!reconciliation.paused_services().empty()) return {.next = resource.command("rollout")};
  if (standing.state == State::Stale) {
    const bool is_unfinished = reconciliation.snapshot().stand_in.exists() || reconciliation.keeps_old_server() ||
                               awaits_login(reconciliation);
    return {.next = resource.command(is_unfinished ? "rollout" : "diff")};
  }
  if (!standing.lost_applications.empty()) return advise_on_losses(reconciliation, standing);
  if (const auto& objection = reconciliation.assessment.objection)
    return {objection->cause + ". " + objection->hint, resource.command("diff")};

  const BlamedPod blamed = blamed_pod(reconciliation, standing);
  const std::string description =
      fmt::format("kubectl describe {} {} -n {}", resource.type.resource(), resource.name, resource.ns);
  const bool makes_pods = std::ranges::any_of(reconciliation.plan.steps, [](const model::Step& step) {
    return step.part == model::Part::Pods && step.action() == model::Action::Create;
  });
  if (const auto* controller = reconciliation.controller();
      controller != nullptr && controller->setback && !blamed.trouble) {
    const bool has_log = blamed.container != nullptr || reconciliation.workload->output();
    return {controller->setback->hint, has_log ? resource.command("logs") : description};
  }
  if (blamed.judged == nullptr) {
    if (makes_pods && reconciliation.snapshot().mode == model::OperatorMode::Absent)
      return {.next = resource.command("rollout")};
    return {.hint = fmt::format("{} has not made the pods; its log may say why.",
                                reconciliation.resource->kind->info().operator_name),
            .next = description};
  }
  if (blamed.judged->stale() && reconciliation.plan.restarts() > 0)
    return {"The spec has changed since that pod was made, so a rollout may fix it.", resource.command("rollout")};
  return {blamed.trouble ? blamed.trouble->hint : "",
          blamed.container != nullptr ? logs_command(resource, blamed)
                                      : fmt::format("kubectl describe pod {} -n {}", standing.pod, resource.ns)};
}

}  // namespace sparkops::judge
