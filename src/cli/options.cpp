#include "cli/options.hpp"

#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::cli {
namespace {

using Text = const std::string&;

Option connection_option(const char* name, const char* letter, const char* value, const char* help,
                         std::string kube::ConnectionFlags::* field, Values values = Values::None) {
  return {name, letter, value, help, [field](Invocation& to, Text text) { to.connection.*field = text; }, {}, values};
}

model::RouteConfig& route_config_of(Invocation& to) {
  return to.expose.flags ? *to.expose.flags : to.expose.flags.emplace();
}

Option route_option(const char* name, const char* value, const char* help, std::string model::RouteConfig::* field,
                    std::vector<std::string> choices = {}) {
  return {name,
          "",
          value,
          help,
          [field](Invocation& to, Text text) { route_config_of(to).*field = text; },
          std::move(choices)};
}

void add_annotation(Invocation& to, Text text) {
  const auto [key, value] = text::cut(text, '=');
  model::RouteConfig& route_config = route_config_of(to);
  if (text::contains(text, "=")) {
    route_config.annotations[key] = value;
  } else if (text.ends_with('-')) {
    to.expose.removed_annotations.push_back(text.substr(0, text.size() - 1));
  } else {
    throw Error(Fault::Usage, "", "--annotation takes KEY=VALUE, or KEY- to remove one");
  }
}

Section section_of(std::string_view setting_flag) {
  if (text::is_one_of(setting_flag, {"--timeout", "--follow-references", "--strategy"})) return Section::Main;
  if (text::is_one_of(setting_flag, {"--drain-timeout", "--session-idle", "--window"})) return Section::Safety;
  const bool is_for_fleets = text::is_one_of(
      setting_flag, {"--namespaces", "--fleet-selector", "--parallel", "--max-failures", "--max-restarts"});
  return is_for_fleets ? Section::Fleet : Section::Tuning;
}

std::string not_empty(const std::string& flag, Text text) {
  if (text.empty()) throw Error(Fault::Usage, "", flag + " needs a value");
  return text;
}

void set_mode(Invocation& to, Text text) {
  to.selection.mode.reset();
  if (text != "auto")
    to.selection.mode = text == "present" ? model::OperatorMode::Present : model::OperatorMode::Absent;
}

}  // namespace

const std::vector<Option>& global_options() {
  using Flags = kube::ConnectionFlags;
  static const std::vector<Option> list{
      {"--help", "-h", "", "Show this help", [](Invocation& to, Text text) { to.help = text == "true"; }},
      {"--help-all", "", "", "Show this help with the tuning flags, such as request rates and Lease times",
       [](Invocation& to, Text text) { to.help_all = text == "true"; }},
      connection_option("--namespace", "-n", "NAME", "The namespace", &Flags::ns, Values::Namespaces),
      connection_option("--kubeconfig", "", "FILE", "The kubeconfig to use", &Flags::kubeconfig, Values::Files),
      connection_option("--context", "", "NAME", "The kubeconfig context to use", &Flags::context, Values::Contexts),
      connection_option("--cluster", "", "NAME", "The kubeconfig cluster to use", &Flags::cluster),
      connection_option("--user", "", "NAME", "The kubeconfig user to use", &Flags::user),
      connection_option("--server", "-s", "URL", "The API server", &Flags::server),
      connection_option("--token", "", "TOKEN", "A bearer token", &Flags::token),
      connection_option("--as", "", "USER", "A user to impersonate", &Flags::as),
      {"--as-group", "", "GROUP", "A group to impersonate; repeatable",
       [](Invocation& to, Text text) { to.connection.as_groups.push_back(text); }},
      connection_option("--as-uid", "", "UID", "A uid to impersonate", &Flags::as_uid),
      {"--as-user-extra", "", "KEY=VALUE", "An extra to impersonate; repeatable",
       [](Invocation& to, Text text) { to.connection.as_user_extras.push_back(text); }},
      connection_option("--certificate-authority", "", "FILE", "The API server's CA", &Flags::certificate_authority,
                        Values::Files),
      connection_option("--client-certificate", "", "FILE", "A client certificate", &Flags::client_certificate,
                        Values::Files),
      connection_option("--client-key", "", "FILE", "The client certificate's key", &Flags::client_key, Values::Files),
      {"--insecure-skip-tls-verify", "", "", "Do not check the API server's certificate",
       [](Invocation& to, Text text) { to.connection.insecure_skip_tls_verify = text == "true"; }},
      connection_option("--tls-server-name", "", "NAME", "The name to expect in the API server's certificate",
                        &Flags::tls_server_name),
      connection_option("--request-timeout", "", "DURATION", "How long one request may take", &Flags::request_timeout),
      {"--disable-compression", "", "", "Do not ask for gzip",
       [](Invocation& to, Text text) { to.connection.disable_compression = text == "true"; }},
      {"--cache-dir", "", "FOLDER", "Accepted and unused: nothing is cached", [](Invocation&, Text) {}},
      {"--v", "-v", "LEVEL", "Log each request, without credentials, and internal steps; the level is optional",
       [](Invocation& to, Text text) { to.connection.verbosity = options::number("-v", text, 0); }}};
  return list;
}

namespace options {

int number(const std::string& flag, const std::string& text, int least) {
  const auto value = text::to_integer(text);
  if (!value || *value < least || *value > 1'000'000)
    throw Error(Fault::Usage, "",
                fmt::format("{} must be a whole number, {} or more, and is \"{}\"", flag, least, text));
  return static_cast<int>(*value);
}

Duration long_duration(const std::string& flag, const std::string& text) {
  // Whoever writes "2" means hours or days, and never seconds.
  const std::optional<Duration> duration = text::to_integer(text) ? std::nullopt : parse_duration(text);
  if (duration <= Duration::zero())
    throw Error(Fault::Usage, "",
                fmt::format("{} must be a duration above zero with its unit, such as 30m, 2h or 7d, and is \"{}\"",
                            flag, text));
  return *duration;
}

Option idle_for(const std::string& help) {
  return {"--idle-for", "", "DURATION", help,
          [](Invocation& to, Text text) { to.idle_for = long_duration("--idle-for", text); }};
}

List joined(std::initializer_list<List> lists) {
  List all;
  for (const List& list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

List under(Section section, List list) {
  for (Option& option : list) option.section = section;
  return list;
}

Option output() {
  return {"--output",
          "-o",
          "FORMAT",
          "Print data as json or yaml",
          [](Invocation& to, Text text) {
            to.format = text == "json" ? view::Format::Json : view::Format::Yaml;
            to.status.wide = text == "wide";
            if (to.status.wide) to.format = view::Format::Text;
            if (text == "markdown") to.format = view::Format::Markdown;
          },
          {"json", "yaml"}};
}

Option dry_run() {
  return {"--dry-run",
          "",
          "",
          "Have the API server check the writes, and change nothing",
          [](Invocation& to, Text text) { to.dry_run = text != "false" && text != "none"; },
          {"true", "false", "client", "server", "none"}};
}

Option wait(const std::string& help) {
  return {"--wait", "", "", help, [](Invocation& to, Text text) { to.wait = text == "true"; }};
}

Option files() {
  return {"--filename",
          "-f",
          "FILE",
          "A manifest, a folder of them, or - for stdin; repeatable",
          [](Invocation& to, Text text) { to.selection.files.push_back(text); },
          {},
          Values::Files};
}

List selection() {
  return joined(
      {{output()},
       under(Section::Choosing, {files(),
                                 {"--selector", "-l", "SELECTOR", "The resources with these labels",
                                  [](Invocation& to, Text text) { to.selection.labels = text; }},
                                 {"--all", "", "", "Every resource in the namespace",
                                  [](Invocation& to, Text text) { to.selection.all = text == "true"; }},
                                 {"--all-namespaces", "-A", "", "Every resource in the cluster",
                                  [](Invocation& to, Text text) { to.selection.all_namespaces = text == "true"; }},
                                 {"--operator",
                                  "",
                                  "MODE",
                                  "Who creates pods: auto (the default), present or absent",
                                  set_mode,
                                  {"auto", "present", "absent"}}})});
}

List settings(std::initializer_list<std::string_view> prefixes) {
  List list;
  for (const config::SettingKey& setting : config::setting_keys()) {
    if (!text::starts_with_any(setting.key, prefixes) &&
        !text::starts_with_any(setting.key, {"general.", "metrics.", "retry.", "rateLimiter.req", "rateLimiter.burst"}))
      continue;
    const auto set = [key = setting.key](Invocation& to, Text text) {
      // An unset variable in a script must not switch the window off.
      to.settings[key] = key == config::window_key ? not_empty("--window", text) : text;
    };
    list.push_back({setting.flag, "", setting.value_name == "BOOL" ? "" : setting.value_name,
                    setting.help + (setting.built_in.empty() ? "" : " (default " + setting.built_in + ")"), set,
                    setting.flag == "--strategy"
                        ? std::vector<std::string>{"auto", "restart", "handover", "prefer-handover"}
                        : std::vector<std::string>(),
                    Values::None, section_of(setting.flag)});
  }
  return list;
}

List logging() {
  const auto set_role = [](Invocation& to, Text text) {
    to.logs.reading.role = text == "worker" ? model::Role::Worker : model::Role::Server;
    if (text == "executor") to.logs.reading.role = model::Role::Executor;
  };
  const auto set_tail = [](Invocation& to, Text text) {
    to.logs.reading.tail = text == "-1" ? std::nullopt : std::optional(number("--tail", text, 0));
  };
  const auto set_since = [](Invocation& to, Text text) {
    to.logs.since = parse_duration(text);
    if (!to.logs.since) throw Error(Fault::Usage, "", "--since must be a duration, such as 30s or 5m");
    if (to.logs.since == Duration::zero()) to.logs.since.reset();  // As in kubectl.
  };
  const auto set_since_time = [](Invocation& to, Text text) {
    to.logs.reading.since = parse_time(text);
    if (!to.logs.reading.since)
      throw Error(Fault::Usage, "", "--since-time must be a time, such as 2026-01-02T03:04:05Z");
  };
  const List main{{"--follow", "-f", "", "Keep streaming, through restarts and rollouts",
                   [](Invocation& to, Text text) { to.logs.reading.follow = text == "true"; }},
                  {"--tail", "", "N", "Only the last lines", set_tail},
                  {"--since", "", "DURATION", "Only lines that are newer than this", set_since},
                  {"--since-time", "", "TIME", "Only lines from this time on (RFC 3339)", set_since_time},
                  {"--previous", "-p", "", "The container's run before this one",
                   [](Invocation& to, Text text) { to.logs.reading.previous = text == "true"; }},
                  {"--timestamps", "", "", "Begin each line with its time",
                   [](Invocation& to, Text text) { to.logs.timestamps = text == "true"; }},
                  {"--prefix", "", "", "Begin each line with its pod, as with several pods",
                   [](Invocation& to, Text text) { to.logs.prefix = text == "true"; }},
                  {"--save",
                   "",
                   "FOLDER",
                   "Save every container's log, and Ray's log files, in a new folder",
                   [](Invocation& to, Text text) { to.logs.folder = not_empty("--save", text); },
                   {},
                   Values::Files},
                  output()};
  const List choosing{{"--role",
                       "",
                       "ROLE",
                       "server (the default; or head, or driver), executor or worker",
                       set_role,
                       {"server", "head", "driver", "executor", "worker"}},
                      {"--group",
                       "",
                       "NAME",
                       "The pods of this group",
                       [](Invocation& to, Text text) { to.logs.reading.group = text; },
                       {},
                       Values::Groups},
                      {"--all-pods", "", "", "Every pod of the resource",
                       [](Invocation& to, Text text) { to.logs.reading.all_pods = text == "true"; }},
                      {"--container", "-c", "NAME", "Another container than Spark's or Ray's",
                       [](Invocation& to, Text text) { to.logs.reading.container = text; }},
                      {"--job", "", "ID", "A submitted Ray job's output, in place of a pod's",
                       [](Invocation& to, Text text) { to.logs.reading.job = not_empty("--job", text); }}};
  const Option most{
      "--max-log-requests", "", "N", "Pods followed at once (default 100)",
      [](Invocation& to, Text text) { to.logs.reading.most_followed = number("--max-log-requests", text, 1); }};
  return joined({main, under(Section::Choosing, choosing), under(Section::Tuning, {most})});
}

List forwarding() {
  const auto set_port = [](Invocation& to, Text text) {
    to.forward.local_port = number("--local-port", text, 0);
    if (to.forward.local_port > 65'535) throw Error(Fault::Usage, "", "--local-port must be 65535 or less");
  };
  const auto add_addresses = [](Invocation& to, Text text) {
    std::ranges::copy(text::split(text, ','), std::back_inserter(to.forward.addresses));
  };
  return {{"--local-port", "", "N",
           "The first endpoint's local port; 0 picks free ports for all. By default the pod's own, if it is free",
           set_port},
          {"--address", "", "IP", "Where to listen: localhost (the default), or IP addresses with commas between",
           add_addresses},
          output()};
}

List exposing() {
  using model::RouteConfig;
  std::set<std::string> controllers;
  for (const auto& names : {route::ingress_controller_names(), route::gateway_controller_names()})
    controllers.insert(names.begin(), names.end());
  const List address{
      {"--host", "", "NAME", "A host name; repeatable",
       [](Invocation& to, Text text) { route_config_of(to).hosts.push_back(text); }},
      route_option("--path", "PATH", "A sub-path, which is stripped on the way; not for gRPC", &RouteConfig::path),
      route_option("--path-type", "TYPE", "Prefix (the default), Exact or ImplementationSpecific",
                   &RouteConfig::path_type, {"Prefix", "Exact", "ImplementationSpecific"}),
      {"--port", "", "PORT", "Another port of the pod, such as a login sidecar's",
       [](Invocation& to, Text text) { route_config_of(to).port = number("--port", text, 1); }}};
  const List route{
      route_option("--class", "NAME", "The IngressClass; the cluster's default otherwise", &RouteConfig::class_name),
      route_option("--controller", "NAME", "The ingress or Gateway controller, where the class does not tell",
                   &RouteConfig::controller, {controllers.begin(), controllers.end()}),
      route_option("--gateway", "NS/NAME[/LISTENER]", "Make a Gateway API route in place of an Ingress",
                   &RouteConfig::gateway),
      {"--annotation", "", "KEY=VALUE", "An annotation for the route, or KEY- to remove one; repeatable",
       add_annotation}};
  const List tls{{"--tls-secret", "", "NAME", "The Secret with the certificate",
                  [](Invocation& to, Text text) { route_config_of(to).tls = {{.secret = text}}; }},
                 route_option("--issuer", "NAME", "A cert-manager Issuer for the certificate", &RouteConfig::issuer),
                 route_option("--cluster-issuer", "NAME", "A cert-manager ClusterIssuer for the certificate",
                              &RouteConfig::cluster_issuer),
                 {"--tls-in-front", "", "", "Something before the controller ends TLS, on port 443",
                  [](Invocation& to, Text text) { route_config_of(to).tls_in_front = text == "true"; }}};
  const List login{
      {"--auth",
       "",
       "METHOD",
       "token: the next rollout turns the server's login on. external: the controller has one, which a call proves",
       [](Invocation& to, Text text) {
         route_config_of(to).token_login = text == "token";
         route_config_of(to).external_login = text == "external";
       },
       {"token", "external"}},
      {"--allow-unauthenticated", "", "", "Let whoever reaches the address in, with no login; =false closes it again",
       [](Invocation& to, Text text) {
         route_config_of(to).consent = text == "true" ? model::Consent::Given : model::Consent::Withdrawn;
       }}};
  return joined({address, under(Section::Route, route), under(Section::Tls, tls), under(Section::Login, login)});
}

List rolling() {
  const auto set_preflight = [](Invocation& to, Text text) {
    to.rollout.preflight = text == "full" ? rollout::Preflight::Full : rollout::Preflight::Image;
    if (text == "none") to.rollout.preflight = rollout::Preflight::None;
  };
  const auto set_settle = [](Invocation& to, Text text) {
    to.rollout.settle = parse_duration(text).value_or(Duration());
    if (to.rollout.settle <= Duration::zero())
      throw Error(Fault::Usage, "", "--settle must be a duration above zero, such as 30s or 5m");
  };
  return joined(
      {{{"--group",
         "",
         "NAME",
         "Only this Ray worker group",
         [](Invocation& to, Text text) { to.rollout.plan.group = text; },
         {},
         Values::Groups},
        {"--max-unavailable", "", "N|N%", "Worker replicas replaced at a time (default 25%)",
         [](Invocation& to, Text text) {
           to.rollout.plan.max_unavailable = judge::Allowance::parse("--max-unavailable", text);
         }},
        {"--max-surge", "", "N|N%", "Successors started before their old workers leave (default 0)",
         [](Invocation& to, Text text) { to.rollout.plan.max_surge = judge::Allowance::parse("--max-surge", text); }},
        {"--restore-serve", "", "",
         "Deploy again the Serve applications that a new head lacks, if they came from a config",
         [](Invocation& to, Text text) { to.rollout.restore_serve = text == "true"; }},
        {"--save-logs",
         "",
         "FOLDER",
         "Save the logs of each pod in this folder before the pod goes",
         [](Invocation& to, Text text) { to.rollout.log_folder = not_empty("--save-logs", text); },
         {},
         Values::Files},
        {"--prune", "", "", "Delete the pods of groups that the spec no longer has",
         [](Invocation& to, Text text) { to.rollout.plan.prune = text == "true"; }},
        wait("Wait until the new pods serve (default true)"),
        dry_run()},
       under(Section::Safety,
             {{"--preflight",
               "",
               "LEVEL",
               "What is tried first: full (the default), image or none",
               set_preflight,
               {"full", "image", "none"}},
              {"--force", "", "", "Do not wait for running work",
               [](Invocation& to, Text text) { to.rollout.force = text == "true"; }},
              {"--ignore-window", "", "", "Roll now, although the maintenance window is closed",
               [](Invocation& to, Text text) { to.rollout.ignores_window = text == "true"; }},
              {"--end-actors", "", "NAMES",
               "Do not wait for these Ray actors or Serve deployments: names or classes, with commas between, or * for "
               "all",
               [](Invocation& to, Text text) {
                 for (const std::string& name : text::split(text, ',')) to.rollout.end_actors.emplace(text::trim(name));
                 to.rollout.end_actors.erase("");
               }},
              {"--rerun", "", "",
               "Store an edit although it ends a Kubeflow job's run and submits it again; the job must be named",
               [](Invocation& to, Text text) { to.rollout.plan.may_rerun = text == "true"; }},
              {"--disable-eviction", "", "", "Delete the old pods even where a PodDisruptionBudget forbids it",
               [](Invocation& to, Text text) { to.rollout.disable_eviction = text == "true"; }},
              {"--rollback-on-failure", "", "",
               "Roll back after any failure; =false never does (default: only when the new pods are broken)",
               [](Invocation& to, Text text) { to.rollout.rollback_on_failure = text == "true"; }},
              {"--settle", "", "DURATION",
               "How long the new pods must stay up; with --canary, only the canaries wait, for 1m by default",
               set_settle}}),
       under(Section::Fleet, {{"--canary", "", "N", "Roll this many first, and stop if one fails or does not stay up",
                               [](Invocation& to, Text text) { to.canaries = number("--canary", text, 0); }}}),
       selection(),
       settings({"drift.", "reconciler.", "rateLimiter.", "leaderElection."})});
}

List borrowed_from_rollout(std::initializer_list<std::string_view> names) {
  List list = rolling();
  std::erase_if(list, [&](const Option& option) {
    const bool is_about_restarts =
        text::starts_with_any(option.name, {"--fleet-lock", "--history", "--max-", "--canary"});
    const bool is_general = option.section == Section::Choosing || option.section >= Section::Fleet ||
                            text::is_one_of(option.name, {"--output", "--dry-run", "--timeout"});
    return !text::is_one_of(option.name, names) && (!is_general || is_about_restarts || option.name == "--filename");
  });
  return list;
}

List draining() {
  const auto set_labels = [](Invocation& to, Text text) {
    if (!api::is_label_selector(not_empty("--selector", text)) || text::trim(text).empty())
      throw Error(Fault::Usage, "", "--selector must be a label selector, such as pool=old");
    to.nodes.labels = text;
  };
  List shared = rolling();
  std::erase_if(shared, [](const Option& option) {
    return text::is_one_of(
        option.name, {"--group", "--prune", "--wait", "--rerun", "--rollback-on-failure", "--canary", "--filename",
                      "--selector", "--all", "--all-namespaces", "--window", "--ignore-window"});
  });
  const auto reword = [&](const char* name, const char* help) {
    std::ranges::find(shared, name, &Option::name)->help = help;
  };
  reword("--dry-run", "Say what a plain drain would end, what we would wait for, and what has nowhere to go");
  reword("--preflight", "none does not check first that the successors have room");
  reword("--settle", "How long the new pods must stay up");
  return joined({{{"--selector", "-l", "SELECTOR", "The nodes with these labels", set_labels},
                  {"--cordoned", "", "", "Every node that someone else has cordoned, or that an autoscaler is removing",
                   [](Invocation& to, Text text) { to.nodes.cordoned = text == "true"; }}},
                 shared});
}

}  // namespace options
}  // namespace sparkops::cli
