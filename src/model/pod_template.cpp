// The fields of a pod, for templates that a CRD lets through unchecked and for files.
#include "sparkops/base/format.hpp"
#include "sparkops/model/fields.hpp"
#include "sparkops/model/plan.hpp"

namespace sparkops::model {
namespace {

constexpr Fields::Known metadata_fields =
    "name generateName namespace labels annotations finalizers creationTimestamp ownerReferences";
constexpr Fields::Known pod_fields =
    "activeDeadlineSeconds affinity automountServiceAccountToken containers dnsConfig dnsPolicy enableServiceLinks "
    "ephemeralContainers hostAliases hostIPC hostNetwork hostPID hostUsers hostname hostnameOverride imagePullSecrets "
    "initContainers nodeName nodeSelector os overhead preemptionPolicy priority priorityClassName readinessGates "
    "resourceClaims resources restartPolicy runtimeClassName schedulerName schedulingGates schedulingGroup "
    "securityContext "
    "serviceAccount serviceAccountName setHostnameAsFQDN shareProcessNamespace subdomain "
    "terminationGracePeriodSeconds tolerations topologySpreadConstraints volumes workloadRef";
constexpr Fields::Known container_fields =
    "args command env envFrom image imagePullPolicy lifecycle livenessProbe name ports readinessProbe resizePolicy "
    "resources restartPolicy restartPolicyRules securityContext startupProbe stdin stdinOnce terminationMessagePath "
    "terminationMessagePolicy tty volumeDevices volumeMounts workingDir";
constexpr Fields::Known security_fields =
    "allowPrivilegeEscalation appArmorProfile capabilities fsGroup fsGroupChangePolicy privileged procMount "
    "readOnlyRootFilesystem runAsGroup runAsNonRoot runAsUser seLinuxChangePolicy seLinuxOptions seccompProfile "
    "supplementalGroups supplementalGroupsPolicy sysctls windowsOptions";
constexpr Fields::Known probe_fields =
    "exec failureThreshold grpc httpGet initialDelaySeconds periodSeconds successThreshold tcpSocket "
    "terminationGracePeriodSeconds timeoutSeconds";
constexpr Fields::Known mount_fields = "mountPath mountPropagation name readOnly recursiveReadOnly subPath subPathExpr";

void check_container(const Fields& container) {
  for (const char* key : {"name", "image"}) std::ignore = container.text(key);
  for (const char* key : {"command", "args"}) std::ignore = container.strings(key);
  for (const char* key : {"livenessProbe", "readinessProbe", "startupProbe"})
    std::ignore = container.object(key, probe_fields);
  for (const Fields& variable : container.objects("env", "name value valueFrom")) std::ignore = variable.text("value");
  for (const Fields& port : container.objects("ports", "containerPort hostIP hostPort name protocol"))
    std::ignore = port.count("containerPort");
  std::ignore = container.objects("envFrom", "configMapRef prefix secretRef");
  std::ignore = container.objects("volumeMounts", mount_fields);
  std::ignore = container.object("securityContext", security_fields);
  std::ignore = container.object("lifecycle", "postStart preStop stopSignal");
  const Fields resources = container.object("resources", "claims limits requests");
  for (const char* key : {"limits", "requests"}) {
    const Fields amounts = resources.object(key, "");
    for (const auto& [name, amount] : json::fields(amounts.raw())) std::ignore = amounts.quantity(name);
  }
}

}  // namespace

Json read_pod_template(const Fields& parent, std::string_view key, std::vector<Note>& notes) {
  const Fields pod = parent.object(key, "metadata spec");
  const Fields metadata = pod.object("metadata", metadata_fields);
  for (const char* map : {"labels", "annotations"}) std::ignore = metadata.string_map(map);
  const Fields spec = pod.object("spec", pod_fields);
  for (const char* list : {"initContainers", "containers"}) {
    for (const Fields& container : spec.objects(list, container_fields)) check_container(container);
  }
  for (const char* list : {"volumes", "imagePullSecrets"}) std::ignore = spec.objects(list, "");
  std::ignore = spec.objects("tolerations", "effect key operator tolerationSeconds value");
  std::ignore = spec.string_map("nodeSelector");

  Json checked = pod.raw();
  const Fields security = spec.object("securityContext", security_fields);
  for (const char* misplaced :
       {"allowPrivilegeEscalation", "capabilities", "privileged", "procMount", "readOnlyRootFilesystem"}) {
    if (!security.has(misplaced)) continue;
    notes.push_back(warning(security.path(misplaced) +
                            " has no effect on a pod, and is dropped; move it to a container's securityContext"));
    checked["spec"]["securityContext"].erase(misplaced);
  }
  if (spec.has("serviceAccount") && !spec.has("serviceAccountName"))
    checked["spec"]["serviceAccountName"] = spec.text("serviceAccount");
  json::erase(checked, "spec.serviceAccount");
  return checked;
}

}  // namespace sparkops::model
