#include "kinds/connect/drift.hpp"

#include <algorithm>

#include "kinds/connect/arguments.hpp"
#include "kinds/connect/render.hpp"
#include "kinds/spark/pods.hpp"
#include "sparkops/base/error.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/manifest/yaml.hpp"
#include "sparkops/model/builders.hpp"

namespace sparkops::connect {
namespace {

bool is_server(const api::Pod& pod) {
  return pod.meta.label("spark-role") == "connect-server";
}

/// What operators before 2.6 make of the same spec.
Spec as_older_operators_read_it(Spec spec) {
  if (spec.server.cores) spec.conf["spark.driver.cores"] = std::to_string(*spec.server.cores);
  spec.server.cores.reset();
  return spec;
}

bool same_setting(const std::string& key, const std::string& live, const std::string& wanted) {
  if (live == wanted) return true;
  if (key.ends_with(".cores")) return Quantity::parse(live) && Quantity::parse(live) == Quantity::parse(wanted);
  return key.ends_with(".memory") && spark::mebibytes(live) && spark::mebibytes(live) == spark::mebibytes(wanted);
}

void compare_settings(const Spec& spec, const Json& container, model::Comparison& result) {
  const spark::Conf wanted = server_settings(spec);
  const spark::Conf live = live_settings(container, wanted);
  // Before 2.6, only a container of the usual name could set the executors' image.
  const bool overlooked =
      has_shell_string(container) &&
      json::named(json::at(spec.executor.pod_template, "spec.containers"), spark::executor_container).is_null();
  for (const auto& [key, value] : wanted) {
    const std::string field = "sparkConf[" + key + "]";
    const auto found = live.find(key);
    if (found == live.end()) {
      // Older releases pass fewer settings of their own.
      if (spec.conf.contains(key) || key.ends_with(".podTemplateFile"))
        result.certain.push_back(model::change(field, nullptr, value));
    } else if (key.ends_with("container.image")) {
      const bool accepted = key == "spark.kubernetes.container.image" || found->second == value ||
                            (overlooked && found->second == spec.image);
      if (!accepted) result.certain.push_back(model::change("executor image", found->second, value));
    } else if (!same_setting(key, found->second, value) && key != "spark.driver.host") {
      result.certain.push_back(model::change(field, found->second, value));
    }
  }
  for (const auto& [key, value] : live) {
    // The resource's own labels arrive as settings, and restart nothing.
    const bool operators_own =
        text::starts_with_any(key, {"spark.kubernetes.driver.label.", "spark.kubernetes.executor.label."}) ||
        key == "spark.driver.host";
    if (!wanted.contains(key) && !operators_own)
      result.certain.push_back(model::change("sparkConf[" + key + "]", value, nullptr));
  }
}

model::Extra judge_server_extra(std::string_view path, const Json& value) {
  const bool default_probe = (path.ends_with(".startupProbe") || path.ends_with(".readinessProbe")) &&
                             value.contains("tcpSocket") && !value.contains("periodSeconds");
  const bool wiring = text::contains_any(path, {".env[POD_IP]", ".env[SPARK_NO_DAEMONIZE]",
                                                "[/tmp/spark/" + template_file, "volumes[" + template_volume + "]"}) ||
                      text::starts_with_any(path, {"labels[spark-", "labels[sparkoperator.k8s.io/"});
  if (default_probe || wiring) return model::Extra::AddedByCreator;
  return path == "serviceAccountName" ? model::Extra::Doubtful
                                      : model::Extra::Removed;  // The operator has a flag for it.
}

model::Comparison compare_server(const Spec& given, const model::Snapshot& snapshot, const api::Pod& pod,
                                 const std::string& container_name) {
  const Json live = {{"spec", pod.spec.unpack()}};
  const Json& container = model::main_container(live, container_name);
  const Spec spec = has_shell_string(container) ? as_older_operators_read_it(given) : given;
  const std::string main = "containers[" + container_name + "].";
  const auto skip = [&](std::string_view path) {
    // The operator overwrites all of these, whatever the template says.
    return (path.starts_with(main) && text::is_one_of(path.substr(main.size()), {"command", "args", "lifecycle"})) ||
           path.starts_with("labels[spark-");
  };
  model::Comparison result = model::PodComparer(bare_server(spec), {.judge_extra = judge_server_extra,
                                                                    .skip = skip,
                                                                    .spec_was_edited = snapshot.spec_was_edited()})
                                 .compare(pod);
  compare_settings(spec, container, result);
  return result;
}

/// The server reads the executor template once. With no executor to look at, the ConfigMap's age is the only witness.
void judge_executor_template(const Spec& spec, const model::Snapshot& snapshot, model::Member& server,
                             model::PodSet& executors) {
  const api::Object* map = snapshot.around->find(api::types::config_map, spec.config_map_name());
  if (map == nullptr) return;
  const std::vector<model::Change> changes = template_changes(spec, *map);
  server.comparison.certain.insert(server.comparison.certain.end(), changes.begin(), changes.end());

  const api::Metadata& pod = server.pod->meta;
  const auto version = [](const api::Metadata& meta) { return text::to_integer(meta.resource_version).value_or(0); };
  const bool rewritten = map->meta.spec_written() > pod.created ||
                         (map->meta.spec_written() == pod.created && version(map->meta) > version(pod));
  if (!changes.empty() || !snapshot.spec_was_edited()) return;
  if (!rewritten) {
    // They were made from this very template, so whatever else they have is not from an edit.
    for (model::Member& executor : executors.members)
      std::erase_if(executor.comparison.certain, [](const model::Change& change) { return !change.after; });
    return;
  }
  if (std::ranges::any_of(executors.members, [](const model::Member& executor) { return executor.pod->active(); }))
    return;
  // An upgraded operator also rewrites it, in its own style.
  const bool edited_since = snapshot.resource.meta.spec_written() >= pod.created;
  (edited_since ? server.comparison.certain : server.comparison.doubtful)
      .push_back({"executor template", "as it was when the server started", "changed since"});
}

}  // namespace

const api::Pod* active_server(const model::Snapshot& snapshot) {
  const auto found =
      std::ranges::find_if(snapshot.pods, [](const api::Pod& pod) { return is_server(pod) && pod.active(); });
  return found == snapshot.pods.end() ? nullptr : &*found;
}

std::vector<model::Change> template_changes(const Spec& spec, const api::Object& config_map) {
  Json stored;
  try {
    stored = manifest::parse_value(json::text(json::member(json::at(config_map.body, "data"), template_file)),
                                   template_file);
  } catch (const Error&) {
    return {{"executor template", "not valid YAML", "the spec's"}};
  }
  return model::changes_between(model::normal_form(stored), model::normal_form(spec.executor.pod_template),
                                "executor template");
}

std::vector<model::PodSet> compare_pods(const Spec& spec, const model::Snapshot& snapshot,
                                        const model::Desired& desired) {
  const model::PodTemplate& wanted = desired.pods.front();
  model::PodSet servers{.name = wanted.set};
  model::PodSet executors = spark::executor_set(snapshot, desired.pods.back());
  for (const api::Pod& pod : snapshot.pods) {
    if (!is_server(pod)) continue;
    model::Member& server = servers.members.emplace_back(
        model::Member{.pod = &pod, .comparison = compare_server(spec, snapshot, pod, wanted.container)});
    if (pod.finished())
      server.must_go = fmt::format("it has ended ({}), and nothing else replaces it", api::name_of(pod.phase));
    judge_executor_template(spec, snapshot, server, executors);
  }
  if (std::ranges::all_of(servers.members, [](const model::Member& server) { return server.pod->meta.deleting; }))
    servers.missing.push_back(wanted.pod);
  return {std::move(servers), std::move(executors)};
}

}  // namespace sparkops::connect
