#include "kinds/connect/assess.hpp"

#include <algorithm>

#include "kinds/connect/arguments.hpp"
#include "kinds/connect/drift.hpp"
#include "kinds/connect/executor_template.hpp"
#include "kinds/connect/render.hpp"
#include "kinds/connect/stand_in.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/base/version.hpp"
#include "sparkops/drift/copies.hpp"
#include "sparkops/kinds/spark/server.hpp"
#include "sparkops/model/builders.hpp"

namespace sparkops::connect {
namespace {

const std::string version_label = "spark-version";

/// Points the operator's Service at the server or the stand-in, whichever serves. Returns the Service as it is with no
/// stand-in.
api::Object follow_handover(api::Object service, const model::Snapshot& snapshot, model::Assessment& assessment) {
  const std::string selected = json::text(json::member(json::at(service.body, "spec.selector"), role_label));
  const std::string& role = serving_role(snapshot);
  if (selected != stand_in_role && role != stand_in_role) return service;
  if (selected != role) {
    assessment.steps.push_back(
        model::patch_step(service.ref(), service.meta.uid, {{"spec", {{"selector", {{role_label, role}}}}}},
                          model::change("spec.selector." + role_label, selected, role),
                          role == stand_in_role ? "clients go to the stand-in" : "clients go back to the server"));
    assessment.steps.back().is_detail = true;
  }
  service.body["spec"]["selector"][role_label] = server_role;
  return service;
}

/// The operator makes the server's Service once. It relabels the pod when sparkVersion changes, and leaves behind the
/// Services that select on it.
void check_services(const Spec& spec, const model::Snapshot& snapshot, const model::Desired& desired,
                    model::Assessment& assessment) {
  for (const auto& [name, service] : snapshot.related->all(api::types::service)) {
    const Json& selector = json::at(service.body, "spec.selector");
    if (json::text(json::member(selector, name_label)) != spec.name) continue;
    if (name == spec.service_name() && service.meta.label(name_label) == spec.name) {
      Json wanted = desired.objects.back().body;
      // With no operator, one that we made is kept up to date as a whole.
      if (snapshot.mode == model::OperatorMode::Absent && service.meta.writer(product_name) != nullptr) continue;
      const api::Object usual = follow_handover(service, snapshot, assessment);
      drift::mend_selector(usual, wanted, desired.pods.front(), assessment);
      json::erase(wanted, "spec.ports");  // The operator's are fixed.
      if (snapshot.mode == model::OperatorMode::Present)
        drift::check_service(snapshot, usual, wanted, operator_name, 0, assessment);
    } else if (const std::string version = json::text(selector, version_label);
               !version.empty() && version != spec.spark_version) {
      assessment.notes.push_back(model::warning(
          fmt::format("service/{} selects nothing: it asks for spark-version {}, and the server is {}; it is not this "
                      "resource's, so remove that label from its selector yourself",
                      name, version, spec.spark_version)));
    }
  }
}

Json next_status(const Spec& spec, const model::Snapshot& snapshot) {
  const Json& previous = json::member(snapshot.wanted.body, "status");
  const api::Pod* server = active_server(snapshot);
  const bool ready = server != nullptr && server->ready;
  Json status = {
      {"state", ready ? "Ready" : "NotReady"},
      {"server", {{"podName", spec.server_name()}, {"serviceName", spec.service_name()}}},
      {"startTime", previous.contains("startTime") ? json::text(previous, "startTime") : format_time(snapshot.now)}};
  if (server != nullptr && !server->ip.empty()) status["server"]["podIp"] = server->ip;
  std::map<std::string, int> executors;
  for (const api::Pod& pod : snapshot.pods) {
    if (pod.meta.label("spark-role") == "executor") ++executors[text::lower(api::name_of(pod.phase))];
  }
  status["executors"] = executors;
  model::set_condition(status, previous, "ServerPodReady", ready, ready ? "ServerPodReady" : "ServerPodNotReady",
                       snapshot.now);
  return model::status_if_changed(std::move(status), previous, snapshot.now);
}

void act_for_operator(const Spec& spec, const model::Snapshot& snapshot, const model::Desired& desired,
                      model::Assessment& assessment) {
  const model::Manifest& map = desired.objects.front();
  if (const api::Object* live = snapshot.related->find(map.type, spec.config_map_name())) {
    if (auto changes = template_changes(spec, *live); !changes.empty())
      assessment.steps.push_back(model::update_step(*live, map.body, model::Part::Support, std::move(changes)));
  } else {
    model::ensure_object(snapshot, map, name_label, assessment);
  }
  model::Manifest service = desired.objects.back();
  service.body["spec"]["selector"][role_label] = serving_role(snapshot);
  model::ensure_object(snapshot, service, name_label, assessment);
  if (const api::Pod* server = active_server(snapshot);
      server != nullptr && server->meta.label(version_label) != spec.spark_version) {
    assessment.steps.push_back(model::patch_step(
        server->ref(), server->meta.uid, {{"metadata", {{"labels", {{version_label, spec.spark_version}}}}}},
        model::change("labels[spark-version]", server->meta.label(version_label), spec.spark_version),
        "sparkVersion changed"));
  }
  assessment.status = next_status(spec, snapshot);
}

void check_operators_probes(const Spec& spec, const model::Snapshot& snapshot, model::Assessment& assessment) {
  const int port = spark::connect_port(spec.conf);
  const Json& own = model::main_container(spec.server.pod_template, spark::driver_container);
  if (port == spark::default_connect_port || (own.contains("startupProbe") && own.contains("readinessProbe"))) return;
  const std::string cause = fmt::format(
      "the server listens on {}, so its replacement cannot pass the default probes of operator 2.6, which are on {}",
      port, spark::default_connect_port);
  assessment.notes.push_back(model::warning(cause));
  // A server that has such probes shows that this operator adds them.
  const api::Pod* server = active_server(snapshot);
  if (server == nullptr || !server->ready) return;
  if (json::integer(server->container(spec.server.container), "startupProbe.tcpSocket.port") ==
      spark::default_connect_port) {
    assessment.cannot_replace_server = {
        cause, fmt::format("Give the server's container a startupProbe and a readinessProbe on port {}.", port)};
  }
}

/// Before 2.6 the operator writes the settings into a shell's command as they stand.
void check_shell_words(const Spec& spec, const model::Snapshot& snapshot, model::Assessment& assessment) {
  const api::Pod* server = active_server(snapshot);
  if (server == nullptr || server->phase != api::PodPhase::Running) return;
  const Json container = server->container(spec.server.container);
  if (!has_unquoted_settings(container)) return;
  const spark::Conf live = live_settings(container, spec.conf);
  for (const auto& [key, value] : spec.conf) {
    if (spark::setting(live, key) == value || is_one_shell_word(key + "=" + value)) continue;
    assessment.objection = {
        fmt::format("the setting {} has a space or a shell's special character, and the operator that made this "
                    "server passes settings to a shell unquoted",
                    key),
        "Put single quotes inside the value, or upgrade the operator to 2.6 and add --preflight=none."};
  }
}

}  // namespace

std::optional<model::Refusal> refuse_release(const Spec& spec, const model::Snapshot& snapshot,
                                             std::optional<spark::Release> release) {
  return spark::refuse_release(start_settings(spec, snapshot.wanted, snapshot.mode), release,
                               fmt::format("Add this line to spec.sparkConf: {}: \"false\"", spark::pod_ip_setting));
}

model::Assessment assess(const Spec& spec, const model::Snapshot& snapshot, const model::Desired& desired) {
  model::Assessment assessment{.sets = compare_pods(spec, snapshot, desired),
                               .is_suspended = spec.suspended,
                               .restart_warnings = {spark::sessions_end},
                               .objection = refuse_release(spec, snapshot, spark::release_in_tag(spec.server.image))};
  check_services(spec, snapshot, desired, assessment);
  if (snapshot.mode == model::OperatorMode::Absent) {
    act_for_operator(spec, snapshot, desired, assessment);
  } else {
    check_operators_probes(spec, snapshot, assessment);
    check_shell_words(spec, snapshot, assessment);
    if (model::main_container(spec.server.pod_template, spec.server.container).contains("lifecycle"))
      assessment.notes.push_back(
          model::warning("the server's lifecycle has no effect, because the operator overrides it"));
  }
  return assessment;
}

}  // namespace sparkops::connect
