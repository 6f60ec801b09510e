#include "sparkops/kinds/spark/pods.hpp"

#include <algorithm>
#include <cstdlib>

#include "sparkops/base/error.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/model/builders.hpp"

namespace sparkops::spark {
namespace {

std::int64_t pod_mebibytes(const Conf& conf, const std::string& role) {
  const std::string prefix = "spark." + role;
  const auto size = [&](const std::string& key) { return mebibytes(setting(conf, key)); };
  const std::int64_t heap = size(prefix + ".memory").value_or(1024);
  const std::string factor =
      setting(conf, prefix + ".memoryOverheadFactor", setting(conf, "spark.kubernetes.memoryOverheadFactor", "0.1"));
  const double share = std::strtod(factor.c_str(), nullptr);
  const auto by_factor = static_cast<std::int64_t>(static_cast<double>(heap) * (share > 0 && share < 1000 ? share : 0));
  std::int64_t total =
      heap +
      size(prefix + ".memoryOverhead").value_or(std::max(by_factor, size(prefix + ".minMemoryOverhead").value_or(384)));
  if (role == "executor" && is_on(conf, "spark.memory.offHeap.enabled"))
    total += size("spark.memory.offHeap.size").value_or(0);
  return total;
}

void apply_resources(const Conf& conf, const std::string& role, Json& container) {
  Json& resources = container["resources"];
  const std::string memory = fmt::format("{}Mi", pod_mebibytes(conf, role));
  resources["requests"]["memory"] = memory;
  resources["limits"]["memory"] = memory;
  resources["requests"]["cpu"] =
      setting(conf, "spark.kubernetes." + role + ".request.cores", setting(conf, "spark." + role + ".cores", "1"));
  if (const std::string limit = setting(conf, "spark.kubernetes." + role + ".limit.cores"); !limit.empty())
    resources["limits"]["cpu"] = limit;
  const Conf devices = below(conf, "spark." + role + ".resource.");
  for (const auto& [key, vendor] : devices) {
    const auto [device, field] = text::cut(key, '.');
    if (field == "vendor") resources["limits"][vendor + "/" + device] = setting(devices, device + ".amount", "1");
  }
}

/// Null for a volume that only Spark can make.
Json volume_source(const std::string& type, const Conf& options) {
  const Conf& given = options;
  if (type == "emptyDir" || type == "hostPath" || type == "nfs") return given;
  if (type == "persistentVolumeClaim" && setting(options, "claimName") != "OnDemand")
    return {{"claimName", setting(options, "claimName")}};
  return nullptr;
}

void apply_volumes(const Conf& volumes, Json& pod, Json& container) {
  for (const auto& [key, path] : volumes) {
    const std::vector<std::string> parts = text::split(key, '.');
    if (parts.size() != 4 || !key.ends_with(".mount.path")) continue;
    const Conf volume = below(volumes, parts[0] + "." + parts[1] + ".");
    Json source = volume_source(parts[0], below(volume, "options."));
    if (source.is_null()) continue;
    const bool read_only = is_on(volume, "mount.readOnly");
    if (read_only && parts[0] == "persistentVolumeClaim") source["readOnly"] = true;
    model::add_volume(pod, container, {{"name", parts[1]}, {parts[0], std::move(source)}}, path);
    Json& mount = container["volumeMounts"].back();
    if (read_only) mount["readOnly"] = true;
    for (const auto& [field, value] : below(volume, "mount.subPath")) mount["subPath" + field] = value;
  }
}

}  // namespace

void apply_settings(const Conf& conf, const std::string& role, Json& pod, Json& container) {
  const Conf own = below(conf, "spark.kubernetes." + role + ".");
  container["image"] = setting(own, "container.image", setting(conf, "spark.kubernetes.container.image"));
  container["imagePullPolicy"] = setting(conf, "spark.kubernetes.container.image.pullPolicy", "IfNotPresent");
  apply_resources(conf, role, container);

  for (const auto& [key, value] : below(own, "label.")) pod["metadata"]["labels"][key] = value;
  for (const auto& [key, value] : below(own, "annotation.")) pod["metadata"]["annotations"][key] = value;
  for (const Conf& selector : {below(conf, "spark.kubernetes.node.selector."), below(own, "node.selector.")}) {
    for (const auto& [key, value] : selector) pod["spec"]["nodeSelector"][key] = value;
  }
  for (const auto& [name, value] : below(conf, role == "driver" ? "spark.kubernetes.driverEnv." : "spark.executorEnv."))
    model::add_env(container, name, value);
  for (const auto& [name, reference] : below(own, "secretKeyRef.")) {
    const auto [secret, key] = text::cut(reference, ':');
    model::add_secret_env(container, name, secret, key);
  }
  for (const auto& [secret, path] : below(own, "secrets.")) {
    model::add_volume(pod, container, {{"name", secret + "-volume"}, {"secret", {{"secretName", secret}}}}, path);
  }
  apply_volumes(below(own, "volumes."), pod, container);
  for (const std::string& secret : text::split(setting(conf, "spark.kubernetes.container.image.pullSecrets"), ',')) {
    pod["spec"]["imagePullSecrets"].push_back({{"name", text::trim(secret)}});
  }
  const std::string scheduler = setting(own, "scheduler.name", setting(conf, "spark.kubernetes.scheduler.name"));
  if (!scheduler.empty()) pod["spec"]["schedulerName"] = scheduler;
  const std::string account = setting(conf, "spark.kubernetes.authenticate." + role + ".serviceAccountName",
                                      setting(conf, "spark.kubernetes.authenticate.driver.serviceAccountName"));
  if (!account.empty()) pod["spec"]["serviceAccountName"] = account;
}

std::vector<std::string> unimplemented_driver_settings(const Conf& conf) {
  std::vector<std::string> names;
  for (const auto& [key, value] : below(conf, "spark.kubernetes.driver.")) {
    const bool builds = text::starts_with_any(key, {"label.", "annotation.", "node.selector.", "secretKeyRef.",
                                                    "secrets.", "service.label.", "service.annotation."}) ||
                        text::is_one_of(key, {"container.image", "request.cores", "limit.cores", "scheduler.name",
                                              "podTemplateContainerName", "pod.name"}) ||
                        (text::starts_with_any(key, {"volumes.emptyDir.", "volumes.hostPath.", "volumes.nfs.",
                                                     "volumes.persistentVolumeClaim."}) &&
                         value != "OnDemand");
    const bool read_by_driver =
        text::is_one_of(key, {"master", "annotateExitException", "ownPersistentVolumeClaim",
                              "reusePersistentVolumeClaim", "waitToReusePersistentVolumeClaim", "connectionTimeout",
                              "requestTimeout", "service.deleteOnTermination"});
    if (!builds && !read_by_driver) names.push_back("spark.kubernetes.driver." + key);
  }
  for (const auto& [key, value] : conf) {
    const bool needs_submitter = text::starts_with_any(key, {"spark.kubernetes.kerberos.", "spark.kubernetes.hadoop.",
                                                             "spark.kubernetes.file.upload.", "spark.kerberos.keytab"});
    const bool is_credential =
        key.starts_with("spark.kubernetes.authenticate.driver.") && !key.ends_with(".serviceAccountName");
    if (needs_submitter || is_credential) names.push_back(key);
  }
  return names;
}

model::PodTemplate executor_template(const Conf& conf, const Json& pod_template, const std::string& ns,
                                     const std::string& name_prefix) {
  Json pod = model::pod_from_template(pod_template, ns, name_prefix + "-exec-");
  Json& container = model::main_container(
      pod, setting(conf, "spark.kubernetes.executor.podTemplateContainerName", executor_container));
  apply_settings(conf, "executor", pod, container);
  container["args"].push_back("executor");
  pod["spec"]["restartPolicy"] = "Never";
  pod["metadata"]["labels"]["spark-role"] = "executor";
  const std::string name = json::text(container, "name");
  return {.set = "executors",
          .role = model::Role::Executor,
          .pod = std::move(pod),
          .container = name,
          .replicas = wanted_executors(conf)};
}

void refuse_group(const std::string& group) {
  if (!group.empty())
    throw Error(Fault::Usage, "", "--group names a Ray worker group; a Spark driver and its executors roll together");
}

}  // namespace sparkops::spark
