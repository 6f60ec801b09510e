#include "kinds/connect/drift.hpp"

#include <algorithm>

#include "kinds/connect/arguments.hpp"
#include "kinds/connect/executor_template.hpp"
#include "kinds/connect/render.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/kinds/spark/drift.hpp"
#include "sparkops/kinds/spark/releases.hpp"
#include "sparkops/model/builders.hpp"

namespace sparkops::connect {
namespace {

using model::Cause;

bool is_server(const api::Pod& pod) {
  return pod.meta.label("spark-role") == "connect-server";
}

/// The server pod that an operator makes of a suspended spec.
bool is_gated(const api::Pod& pod) {
  return pod.node.empty() && text::contains(pod.spec.text(), fmt::format("\"{}\"", api::keys::suspended));
}

/// Operators before 2.6 read the same spec in another way.
Spec as_its_creator_reads_it(Spec spec, const Json& live_container) {
  if (!has_shell_string(live_container)) return spec;
  if (spec.server.cores) spec.conf["spark.driver.cores"] = std::to_string(*spec.server.cores);
  spec.server.cores.reset();
  return spec;
}

bool same_setting(const std::string& key, const std::string& live, const std::string& wanted) {
  if (live == wanted) return true;
  if (key.ends_with(".cores")) return Quantity::parse(live) && Quantity::parse(live) == Quantity::parse(wanted);
  return key.ends_with(".memory") && spark::mebibytes(live) && spark::mebibytes(live) == spark::mebibytes(wanted);
}

/// The resource's own labels arrive as settings, and restart nothing. The operator puts them after the user's.
bool is_label_of_resource(const std::string& key, const api::Metadata& resource, const api::Pod& server) {
  if (!text::starts_with_any(key, {"spark.kubernetes.driver.label.", "spark.kubernetes.executor.label."})) return false;
  const std::string label = key.substr(key.find(".label.") + 7);
  if (resource.labels.contains(label) || label == name_label || label == launched_label) return true;
  const std::string_view spec = server.spec.text();
  const std::size_t at = spec.find(key + "=");
  return !drift::is_our_own(server) && at != std::string_view::npos &&
         at > spec.find(".driver.label." + launched_label);
}

model::Differences compare_settings(const Spec& given, const api::Metadata& resource, const api::UnpackedPod& server) {
  const Json& container = server.container(given.server.container);
  const Spec spec = as_its_creator_reads_it(given, container);
  spark::Conf wanted = server_settings(spec);
  spark::Conf live = live_settings(container, wanted);
  for (spark::Conf* conf : {&wanted, &live}) {
    std::erase_if(*conf, [&](const auto& entry) {
      return entry.first == "spark.driver.host" || is_label_of_resource(entry.first, resource, server.pod);
    });
  }
  // We give our own pods this setting by default. One that already runs without it needs no restart.
  if (drift::is_our_own(server.pod) && !wanted.contains(spark::pod_ip_setting) &&
      !spark::is_on(live, spark::pod_ip_setting))
    live.erase(spark::pod_ip_setting);
  // Before 2.6, only a container of the usual name could set the executors' image.
  const bool overlooked =
      has_shell_string(container) &&
      json::named(json::at(spec.executor.pod_template, "spec.containers"), spark::executor_container).is_null();

  const std::string executor_image = "spark.kubernetes.executor.container.image";
  model::Differences found;
  const auto add = [&](Cause cause, const std::string& field, const Json& before, const Json& after) {
    found.push_back(model::difference(
        cause, field, before, after,
        cause == Cause::Edit ? "from the server's arguments" : "a webhook may have changed the server's arguments"));
  };
  for (const auto& [key, value] : wanted) {
    const auto entry = live.find(key);
    if (entry == live.end()) {
      // Older operators pass fewer settings of their own, so only a missing setting of the user's counts.
      if (spec.conf.contains(key) || key.ends_with(".podTemplateFile"))
        add(Cause::Edit, "sparkConf[" + key + "]", nullptr, value);
    } else if (key == executor_image) {
      if (entry->second != value && !(overlooked && entry->second == spec.image))
        add(Cause::Edit, "executor image", entry->second, value);
    } else if (key == "spark.kubernetes.container.image" && !spec.conf.contains(key) &&
               (has_shell_string(container) || entry->second == spark::setting(live, executor_image))) {
      continue;  // The operator's own, which follows the executors' image.
    } else if (!same_setting(key, entry->second, value)) {
      add(Cause::Admission, "sparkConf[" + key + "]", entry->second, value);
    }
  }
  for (const auto& [key, value] : live) {
    if (!wanted.contains(key)) add(Cause::Admission, "sparkConf[" + key + "]", value, nullptr);
  }
  return found;
}

/// Our own server follows operator 2.6, but for keeping the template's hooks and probing the port that it listens on.
Json operators_server(const Spec& given, const api::Object& resource, const api::UnpackedPod& live) {
  const Json& live_container = live.container(given.server.container);
  Json pod = server_pod(as_its_creator_reads_it(given, live_container), resource);
  Json& container = model::main_container(pod, given.server.container);
  container["lifecycle"] = {{"preStop", stop_hook()}};
  for (const char* probe : {"startupProbe", "readinessProbe"}) {
    if (model::main_container(given.server.pod_template, given.server.container).contains(probe)) continue;
    container[probe]["tcpSocket"]["port"] = spark::default_connect_port;
    if (!live_container.contains(probe)) container.erase(probe);
  }
  return pod;
}

drift::Creator kubeflow(const Spec& spec, const api::Object& resource, const api::Pod* server) {
  const std::string main = "containers[" + spec.server.container + "].";
  std::set<std::string, std::less<>> own{main + "command", main + "args", "labels[spark-version]"};
  for (const char* name : {"POD_IP", "SPARK_NO_DAEMONIZE"}) {
    if (!json::named(json::at(model::main_container(spec.server.pod_template, spec.server.container), "env"), name)
             .is_null())
      own.insert(fmt::format("{}env[{} again]", main, name));
  }
  // From 2.6, the operator has a flag for a default service account.
  const auto judge_extra = [&spec, server](std::string_view path) {
    if (path != "serviceAccountName") return drift::Extra::Removed;
    const bool has_flag = server == nullptr || !has_shell_string(server->container(spec.server.container));
    return has_flag ? drift::Extra::Usual : drift::Extra::Removed;
  };
  return {
      .expected = [&spec, &resource](const api::UnpackedPod& live) { return operators_server(spec, resource, live); },
      .judge_extra = judge_extra,
      .skips = [own = std::move(own)](std::string_view path) { return own.contains(path); },
      .compare_more =
          [&spec, &resource](const api::UnpackedPod& live) { return compare_settings(spec, resource.meta, live); }};
}

}  // namespace

const api::Pod* active_server(const model::Snapshot& snapshot) {
  const auto found = std::ranges::find_if(
      snapshot.pods, [](const api::Pod& pod) { return is_server(pod) && pod.active() && !is_gated(pod); });
  return found == snapshot.pods.end() ? nullptr : &*found;
}

std::vector<model::PodSet> compare_pods(const Spec& spec, const model::Snapshot& snapshot,
                                        const model::Desired& desired) {
  const model::PodTemplate& wanted = desired.pods.front();
  std::vector<const api::Pod*> live;
  for (const api::Pod& pod : snapshot.pods) {
    if (is_server(pod) && !is_gated(pod)) live.push_back(&pod);
  }
  model::PodSet servers = drift::compare_set(wanted, live, kubeflow(spec, snapshot.wanted, active_server(snapshot)));

  spark::Conf conf = server_settings(spec);
  if (const api::Pod* server = active_server(snapshot); server != nullptr && snapshot.pods.size() > 1)
    conf.merge(live_settings(server->container(spec.server.container), conf));
  model::PodSet executors = spark::executor_set(snapshot, desired.pods.back(), conf);

  for (model::Member& server : servers.members) {
    if (server.pod->finished())
      server.must_go = fmt::format("it has ended ({}), and nothing else replaces it", api::name_of(server.pod->phase));
    if (spec.suspended) server.surplus = "it is suspended";
    check_executor_template(spec, snapshot, server, executors);
  }
  for (const api::Pod& pod : snapshot.pods) {
    if (is_server(pod) && is_gated(pod) && !spec.suspended)
      servers.members.push_back(
          {.pod = &pod, .surplus = "it was made while the resource was suspended, and never starts"});
  }
  if (!spec.suspended && std::ranges::all_of(live, [](const api::Pod* server) { return server->meta.deleting; }))
    servers.missing = model::MissingPods::one(wanted.pod);
  std::vector<model::PodSet> sets;
  sets.push_back(std::move(servers));
  sets.push_back(std::move(executors));
  return sets;
}

}  // namespace sparkops::connect
