#include "cli/definition.hpp"

#include <algorithm>
#include <ostream>

#include "cli/options.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/kinds/apache.hpp"
#include "sparkops/kinds/connect.hpp"
#include "sparkops/kinds/deployment.hpp"
#include "sparkops/kinds/kubeflow.hpp"
#include "sparkops/kinds/ray.hpp"
#include "sparkops/kinds/rayjob.hpp"
#include "sparkops/kinds/rayservice.hpp"

namespace sparkops::cli {
namespace {

using commands::Context;
using options::joined;
using Word = const std::string&;

const std::string targets = "[TYPE/NAME | TYPE NAME | NAME]...";

const std::string one_target = "[TYPE/NAME | TYPE NAME | NAME]";
const std::string an_endpoint = "[connect|ui|dashboard|client|serve] ";

/// A resource may well be called thrift, so the word is an endpoint only beside a type that can have it.
bool takes_thrift(std::vector<std::string>& words) {
  const auto has_thrift = [](const std::string& word) {
    const model::Kinds kinds = cluster::kinds_named(all_kinds(), text::cut(word, '/').first);
    return !kinds.empty() && std::ranges::count(kinds.front()->info().endpoints, model::EndpointName::Thrift) > 0;
  };
  if (words.size() < 2 || words[0] != name_of(model::EndpointName::Thrift) || !has_thrift(words[1])) return false;
  words.erase(words.begin());
  return true;
}

/// Takes the endpoint's name out of the words, where it may come first or last.
std::optional<model::EndpointName> take_endpoint(std::vector<std::string>& words) {
  if (words.empty()) return std::nullopt;
  if (takes_thrift(words)) return model::EndpointName::Thrift;
  const auto word = model::parse_endpoint(words.front()) ? words.begin() : words.end() - 1;
  const std::optional<model::EndpointName> endpoint = model::parse_endpoint(*word);
  if (endpoint) words.erase(word);
  return endpoint;
}

void refuse_together(const char* flag, bool is_given, std::initializer_list<std::pair<const char*, bool>> others) {
  for (const auto& [other, is_given_too] : others) {
    if (is_given && is_given_too) throw Error(Fault::Usage, "", fmt::format("{} cannot go with {}", flag, other));
  }
}

int show_logs(Context& context, Invocation& given) {
  const commands::LogsOptions& logs = given.logs;
  const logs::Options& reading = logs.reading;
  const bool has_since = logs.since || reading.since;
  refuse_together("--since", logs.since.has_value(), {{"--since-time", reading.since.has_value()}});
  refuse_together("--previous", reading.previous, {{"--follow", reading.follow}});
  refuse_together(
      "--job", !reading.job.empty(),
      {{"a choice of pods", reading.role || reading.picks_many() || !reading.container.empty() || logs.prefix},
       {"--previous", reading.previous},
       {"--save", !logs.folder.empty()},
       {"--since or --timestamps, since its lines have no times", has_since || logs.timestamps}});
  refuse_together(
      "--save", !logs.folder.empty(),
      {{"--follow", reading.follow},
       {"--tail, --since or --previous, since it saves all", reading.tail || has_since || reading.previous}});
  return commands::run_logs(context, given.selection, logs);
}

expose::Options expose_options(Invocation& given) {
  expose::Options options = given.expose;
  options.endpoint = take_endpoint(given.selection.words);
  if (options.flags && !options.endpoint)
    throw Error(Fault::Usage, "", "name the endpoint to expose: connect, ui, dashboard, client or serve",
                "For example: kubectl sparkops expose connect --host HOST");
  if (const auto& flags = options.flags;
      flags && (flags->token_login || flags->external_login) && flags->consent == model::Consent::Given)
    throw Error(Fault::Usage, "", "--auth and --allow-unauthenticated contradict each other");
  if (const auto& flags = options.flags; flags && !flags->gateway.empty()) {
    const std::vector<std::string> profiles = route::gateway_controller_names();
    if (!flags->class_name.empty()) throw Error(Fault::Usage, "", "--gateway makes no Ingress, so it takes no --class");
    if (!flags->controller.empty() && std::ranges::count(profiles, flags->controller) == 0)
      throw Error(Fault::Usage, "", "with --gateway, --controller must be one of " + text::join(profiles));
  }
  options.mode = given.selection.mode;
  options.wait = given.wait;
  options.dry_run = given.dry_run;
  return options;
}

rollout::Options& rollout_options(Invocation& given) {
  rollout::Options& options = given.rollout;
  options.mode = given.selection.mode;
  options.wait = given.wait;
  options.dry_run = given.dry_run;
  if (options.plan.max_unavailable.value == 0 && options.plan.max_surge.value == 0)
    throw Error(Fault::Usage, "", "--max-unavailable 0 needs --max-surge, or no worker could ever go");
  return options;
}

int drain(Context& context, Invocation& given) {
  commands::NodeChoice& nodes = given.nodes;
  for (const std::string& word : given.selection.words) {
    const auto [type, name] = text::cut(word, '/');
    nodes.names.push_back(text::is_one_of(type, {"node", "nodes", "no"}) && !name.empty() ? name : word);
  }
  refuse_together("a node's name", !nodes.names.empty(),
                  {{"--selector", !nodes.labels.empty()}, {"--cordoned", nodes.cordoned}});
  if (nodes.names.empty() && nodes.labels.empty() && !nodes.cordoned)
    throw Error(Fault::Usage, "", "name the nodes to drain, or give -l or --cordoned");
  return commands::run_drain(context, nodes, rollout_options(given));
}

int roll(Context& context, Invocation& given) {
  rollout::Options& options = rollout_options(given);
  for (const auto& [flag, is_given] : {std::pair{"--rollback-on-failure", options.rollback_on_failure.value_or(false)},
                                       {"--restore-serve", options.restore_serve},
                                       {"--canary", given.canaries > 0},
                                       {"--settle", options.settle > Duration::zero()}}) {
    if (is_given && !given.wait)
      throw Error(Fault::Usage, "", fmt::format("{} has to wait, so it cannot go with --wait=false", flag));
  }
  const std::vector<std::string>& words = given.selection.words;
  const bool is_by_name =
      words.size() > 1 || (words.size() == 1 && cluster::kinds_named(all_kinds(), words[0]).empty());
  // kubectl has these subcommands. Alone, such a word may be a resource's name.
  if (words.size() > 1 && text::is_one_of(words[0], {"pause", "resume"}))
    throw Error(Fault::Usage, "", fmt::format("unknown command \"rollout {}\"", words[0]),
                "A rollout lasts only while its command runs: stop it with Ctrl-C, and run it again to go on. "
                "`suspend` and `resume` stop and start a server.");
  if (options.plan.may_rerun && !is_by_name)
    throw Error(Fault::Usage, "", "--rerun needs the job's name, as TYPE/NAME");
  if (options.plan.may_rerun && options.image.empty() && given.selection.files.empty() && !options.undo_to &&
      !options.plan.restart)
    throw Error(Fault::Usage, "", "--rerun needs an edit: --image, -f or undo",
                "`rollout restart` runs a job again as it is.");
  if (options.plan.restart) options.plan.may_rerun = is_by_name;
  if (given.canaries > 0 && options.settle == Duration::zero()) options.settle = std::chrono::minutes(1);
  return commands::run_rollout(context, given.selection, options, given.canaries);
}

void set_image(Invocation& to, Word image) {
  if (image.empty() || std::ranges::any_of(image, [](char character) {
        return character <= ' ' || character > '~' || text::contains("$`'\";&|<>()\\", {&character, 1});
      })) {
    throw Error(Fault::Usage, "", "--image must be the name of an image, such as example.com/spark:4.1.2");
  }
  to.rollout.image = image;
}

std::vector<Command> viewing_commands() {
  const options::List selecting = joined({options::selection(), options::settings({"drift."})});
  const options::List diff_options{{"--strict", "", "", "Count unknown drift as a difference",
                                    [](Invocation& to, Word text) { to.diff.strict = text == "true"; }},
                                   {"--explain", "", "", "Show the evidence for each difference",
                                    [](Invocation& to, Word text) { to.diff.explain = text == "true"; }}};
  const auto with_format = [&](const char* format, const char* help) {
    options::List list = selecting;
    Option& output = *std::ranges::find(list, "--output", &Option::name);
    output.help = help;
    output.choices.emplace_back(format);
    return list;
  };
  const options::List status_options{{"--watch", "-w", "", "Print again whenever something changes",
                                      [](Invocation& to, Word text) { to.status.watch = text == "true"; }},
                                     {"--probe", "", "", "Call each address, as expose does",
                                      [](Invocation& to, Word text) { to.status.probe = text == "true"; }}};
  return {
      {"diff",
       targets,
       "Show what differs from the spec, and what would restart. Exits 0 in sync, 1 different, 2 on an error",
       {"diff", "diff sparkconnect/demo -o json", "diff -f connect.yaml -o markdown", "diff -A --strict"},
       joined({diff_options,
               with_format("markdown", "Print data as json or yaml, or a pull request's comment as markdown")}),
       [](Context& context, Invocation& given) { return commands::run_diff(context, given.selection, given.diff); },
       Values::Resources},
      {"status",
       targets,
       "Show each resource's state, addresses and pods, and why one does not serve",
       {"status", "status raycluster/demo --watch", "status --probe", "status -A -o wide"},
       joined({status_options, with_format("wide", "Print data as json or yaml, or add the nodes with wide")}),
       [](Context& context, Invocation& given) { return commands::run_status(context, given.selection, given.status); },
       Values::Resources},
      {"render",
       "",
       "Print the objects and pods that a file would create, with no cluster. Credentials are masked",
       {"render -f connect.yaml", "render -f manifests/ -o json"},
       {options::files(), options::output()},
       [](Context& context, Invocation& given) { return commands::run_render(context, given.selection.files); }},
      {"doctor",
       targets,
       "Check the connection, rights, ingress, defaults and each resource. Exits 1 on an error, and 0 on warnings",
       {"doctor", "doctor -A -o json"},
       selecting,
       [](Context& context, Invocation& given) { return commands::run_doctor(context, given.selection); },
       Values::Resources}};
}

std::vector<Command> daily_commands() {
  return {
      {"forward",
       "[connect|ui|dashboard|client|serve|thrift] " + one_target + " [-- COMMAND]",
       "Reach a server from this machine, through the API server and through rollouts. With a command, run it "
       "against the server",
       {"forward", "forward dashboard raycluster/demo --local-port 9000", "forward connect -- python etl.py"},
       options::forwarding(),
       [](Context& context, Invocation& given) {
         given.forward.endpoint = take_endpoint(given.selection.words);
         refuse_together("--output", !context.prints_text(), {{"a command", !given.forward.program.empty()}});
         return commands::run_forward(context, given.selection, given.forward);
       },
       Values::EndpointThenResources},
      {"logs",
       one_target,
       "Print, follow or save the logs of a server, its executors or workers, or a Ray job",
       {"logs -f", "logs sparkconnect/demo --role executor --tail 20", "logs raycluster/demo --job train -f",
        "logs raycluster/demo --save incident"},
       options::logging(),
       show_logs,
       Values::Resources},
      {"report",
       one_target,
       "Write one private, masked archive for an incident: the spec, diff, status, Events, activity, history and logs",
       {"report sparkconnect/demo", "report raycluster/demo --to incident.tar.gz"},
       {{"--to",
         "",
         "FILE",
         "The new .tar.gz; NAME-TIME.tar.gz by default",
         [](Invocation& to, Word text) { to.report_file = text; },
         {},
         Values::Files},
        options::output()},
       [](Context& context, Invocation& given) {
         return commands::run_report(context, given.selection, given.report_file);
       },
       Values::Resources},
      {"activity",
       targets,
       "Show who uses each server, since when it is idle, what it holds, and what a rollout would wait for. Exits 1 "
       "where something could not be asked",
       {"activity", "activity sparkconnect/demo -o json", "activity -A", "activity -A --idle-for 2h"},
       joined({{options::idle_for("List only what has been idle for this long, the largest first")},
               options::selection(),
               options::settings({"reconciler.sessionIdle"})}),
       [](Context& context, Invocation& given) {
         return commands::run_activity(context, given.selection, given.idle_for);
       },
       Values::Resources}};
}

std::vector<Command> exposing_commands() {
  const std::string arguments = an_endpoint + targets;
  return {
      {"expose",
       arguments,
       "Give an endpoint an address, and prove that it works. With no flags, apply what is declared",
       {"expose connect --host spark.example.com --tls-secret spark-tls --auth token",
        "expose dashboard demo --host ray.example.com --path /demo --tls-secret ray-tls --auth token",
        "expose ui --host ui.example.com --gateway infra/public/https --auth external", "expose -A"},
       joined({options::exposing(),
               {options::wait("Wait for the server, and call it through the route (default true)"), options::dry_run()},
               options::selection(),
               options::settings({"reconciler.timeout", "reconciler.parallel"})}),
       [](Context& context, Invocation& given) {
         const expose::Options options = expose_options(given);
         return commands::run_expose(context, given.selection, options);
       },
       Values::EndpointThenResources},
      {"unexpose",
       arguments,
       "Remove an address, or all of a resource's, and opt out of the defaults",
       {"unexpose connect", "unexpose raycluster/demo"},
       joined({{options::dry_run()}, options::selection(), options::settings({"reconciler.parallel"})}),
       [](Context& context, Invocation& given) {
         const expose::Options options = expose_options(given);
         return commands::run_unexpose(context, given.selection, options);
       },
       Values::EndpointThenResources}};
}

std::vector<Command> rolling_commands() {
  const auto revision = [](const char* help) {
    return Option{"--revision", "", "N", help,
                  [](Invocation& to, Word text) { to.follow.revision = options::number("--revision", text, 0); }};
  };
  const auto set_timeout = [](Invocation& to, Word text) {
    if (!parse_duration(text)) throw Error(Fault::Usage, "", "--timeout must be a duration, such as 30s or 5m");
    to.follow.timeout = *parse_duration(text);
  };
  const options::List following{{"--watch", "-w", "", "Keep watching until the rollout is over (default true)",
                                 [](Invocation& to, Word text) { to.follow.watch = text == "true"; }},
                                {"--timeout", "", "DURATION", "How long to watch; for ever by default", set_timeout},
                                revision("Fail unless this is the latest revision")};
  const Option rotate{"--rotate-token", "", "", "Give the login a new token, which ends the old one",
                      [](Invocation& to, Word text) { to.rollout.rotate_token = text == "true"; }};
  const Option older_than{
      "--older-than", "", "DURATION", "Only a server that has run for this long; with --group, that group's oldest pod",
      [](Invocation& to, Word text) { to.rollout.older_than = options::long_duration("--older-than", text); }};
  const Option to_revision{
      "--to-revision", "", "N", "The revision to go back to; 0 is the previous one",
      [](Invocation& to, Word text) { to.rollout.undo_to = options::number("--to-revision", text, 0); }};
  return {
      {"rollout",
       targets,
       "Try the new spec, wait for running work, replace the stale pods, and wait until they serve",
       {"rollout", "rollout sparkconnect/demo --image example.com/spark:4.1.2", "rollout -f ray.yaml --dry-run",
        "rollout sparkconnect/demo --strategy=handover", "rollout raycluster/demo --max-surge 1 --max-unavailable 0",
        "rollout -A --canary 2 --parallel 8 --max-failures 2"},
       joined({{{"--image", "", "IMAGE", "Store this image in the spec, once it has passed every check", set_image}},
               options::rolling()}),
       roll,
       Values::Resources},
      {"rollout restart",
       targets,
       "Replace the pods although the spec is the same: for a rotated Secret, or a reused tag",
       {"rollout restart sparkconnect/demo", "rollout restart raycluster/demo --group cpu",
        "rollout restart --rotate-token",
        "rollout restart -A --older-than 7d --window 'Sat 02:00-06:00 Europe/Berlin'"},
       joined({{rotate, older_than}, options::rolling()}),
       [](Context& context, Invocation& given) {
         refuse_together("--rotate-token", given.rollout.rotate_token,
                         {{"--group", !given.rollout.plan.group.empty()}});
         given.rollout.plan.restart = true;
         return roll(context, given);
       },
       Values::Resources},
      {"rollout status",
       targets,
       "Watch until a resource is current and serves, or its job has ended. Writes nothing",
       {"rollout status raycluster/demo --timeout 5m"},
       joined({following, options::selection(), options::settings({})}),
       [](Context& context, Invocation& given) {
         given.follow.mode = given.selection.mode;
         return commands::run_rollout_status(context, given.selection, given.follow);
       },
       Values::Resources},
      {"rollout history",
       targets,
       "List the revisions, with who ran each, why, and how it went",
       {"rollout history sparkconnect/demo", "rollout history sparkconnect/demo --revision 2"},
       joined({{revision("Show this revision's spec and what it changed, with credentials masked")},
               options::selection(),
               options::settings({})}),
       [](Context& context, Invocation& given) {
         return commands::run_rollout_history(context, given.selection, given.follow.revision);
       },
       Values::Resources},
      {"rollout undo",
       targets,
       "Roll out an earlier revision",
       {"rollout undo sparkconnect/demo", "rollout undo raycluster/demo --to-revision 3"},
       joined({{to_revision}, options::rolling()}),
       [](Context& context, Invocation& given) {
         given.rollout.undo_to = given.rollout.undo_to.value_or(0);
         return roll(context, given);
       },
       Values::Resources},
      {"drain",
       "[NODE]...",
       "Cordon nodes, and move Spark's and Ray's pods off them with no loss of work. Exits 1 where any is left",
       {"drain node-1 --dry-run", "drain node-1 node-2", "drain -l pool=old --drain-timeout 2h", "drain --cordoned"},
       options::draining(),
       drain,
       Values::Nodes}};
}

std::vector<Command> suspending_commands() {
  return {{"suspend",
           targets,
           "Wait for running work, then stop a server and give its nodes back. Its spec, address and login stay",
           {"suspend sparkconnect/demo", "suspend -A --idle-for 2h --dry-run", "suspend -A --idle-for 2h"},
           joined({{options::idle_for("Only what has been idle for this long; nothing is waited for")},
                   options::borrowed_from_rollout({"--save-logs", "--force", "--end-actors", "--disable-eviction",
                                                   "--drain-timeout", "--session-idle", "--max-failures"})}),
           [](Context& context, Invocation& given) {
             rollout::Options& options = rollout_options(given);
             options.idle_for = given.idle_for;
             refuse_together("--idle-for", given.idle_for.has_value(),
                             {{"--force", options.force}, {"--end-actors", !options.end_actors.empty()}});
             return commands::run_suspend(context, given.selection, options);
           },
           Values::Resources},
          {"resume",
           targets,
           "Start a suspended server, and wait until it serves. With -A, start what `suspend -A` has stopped",
           {"resume sparkconnect/demo", "resume -A"},
           options::borrowed_from_rollout({"--wait", "--max-failures"}),
           [](Context& context, Invocation& given) {
             return commands::run_resume(context, given.selection, rollout_options(given));
           },
           Values::Resources}};
}

Command rbac_command() {
  std::vector<std::string> purposes;
  for (const rbac::Purpose purpose : rbac::all_purposes) purposes.emplace_back(name_of(purpose));
  const auto set_purpose = [](Invocation& to, Word text) {
    to.rbac.purpose =
        *std::ranges::find(rbac::all_purposes, text, [](rbac::Purpose purpose) { return name_of(purpose); });
  };
  return {"setup rbac",
          "[TYPE]...",
          "Print the smallest Role for a purpose. It needs no cluster",
          {"setup rbac --for read -n ml", "setup rbac raycluster --for forward --may-read demo",
           "setup rbac --for rollout -A"},
          {{"--for", "", "PURPOSE", "diff, read, forward, expose, rollout or drain", set_purpose, purposes},
           {"--may-read", "", "NAME", "Also allow reading this Secret, such as a login's token; repeatable",
            [](Invocation& to, Word name) { to.rbac.secrets.push_back(name); }},
           {"--all-namespaces", "-A", "", "Print a ClusterRole",
            [](Invocation& to, Word text) { to.selection.all_namespaces = text == "true"; }},
           options::output()},
          [](Context& context, Invocation& given) {
            if (!given.rbac.purpose)
              throw Error(Fault::Usage, "",
                          "say what the Role is for: --for diff, read, forward, expose, rollout or drain");
            return commands::run_setup_rbac(context, given.selection, given.rbac);
          },
          Values::None,
          cluster::type_words(all_kinds())};
}

std::vector<Command> setup_commands() {
  const auto set = [](Invocation& to, Word text) {
    if (!text::contains(text, "=")) throw Error(Fault::Usage, "", "--set takes KEY=VALUE");
    to.default_changes[text::cut(text, '=').first] = text::cut(text, '=').second;
  };
  const options::List defaults{{"--set", "", "KEY=VALUE", "Set a default; repeatable", set},
                               {"--unset", "", "KEY", "Remove a default; repeatable",
                                [](Invocation& to, Word key) { to.default_changes[key] = nullptr; }},
                               options::dry_run(),
                               options::output()};
  return {{"setup",
           "",
           "Prepare a cluster or a shell",
           {"setup crds", "setup defaults", "setup rbac --for forward", "setup completion"}},
          rbac_command(),
          {"setup crds",
           "[TYPE]...",
           "Install a small CRD for each kind that has none, and add .spec.server.ingress to Kubeflow's",
           {"setup crds", "setup crds raycluster --dry-run"},
           {options::dry_run(), options::output()},
           [](Context& context, Invocation& given) {
             return commands::run_setup_crds(context, given.selection.words, given.dry_run);
           },
           Values::None,
           cluster::type_words(commands::kinds_with_own_crd(all_kinds()))},
          {"setup defaults",
           "",
           "Show the defaults and their sources, or set them: the cluster's, or with -n a namespace's",
           {"setup defaults",
            "setup defaults --set ui.enabled=true --set ui.auth=external --set "
            "'ui.urlFormat={{$appName}}.{{$appNamespace}}.example.com'"},
           defaults,
           [](Context& context, Invocation& given) {
             return commands::run_setup_defaults(context, given.default_changes, given.dry_run);
           }},
          {"setup completion",
           "",
           "Install the helper through which kubectl completes this plugin's commands",
           {"setup completion"},
           {{"--dir",
             "",
             "FOLDER",
             "A folder on PATH; the plugin's own by default",
             [](Invocation& to, Word text) { to.folder = text; },
             {},
             Values::Files}},
           [](Context& context, Invocation& given) { return commands::run_setup_completion(context, given.folder); }},
          {"completion",
           "bash|zsh|fish",
           "Print a script that completes kubectl-sparkops, for running it without kubectl",
           {"completion bash"},
           {},
           [](Context& context, Invocation& given) {
             context.console().out() << completion_script(text::join(given.selection.words, " "));
             return 0;
           },
           Values::None,
           {"bash", "zsh", "fish"}},
          {"version",
           "",
           "Print the plugin's version",
           {"version", "version -o json"},
           {options::output()},
           [](Context& context, Invocation&) { return commands::run_version(context); }}};
}

}  // namespace

const std::vector<Command>& all_commands() {
  static const std::vector<Command> list = [] {
    std::vector<Command> all{
        {"",
         "",
         "Diff, expose and roll out Spark Connect servers and Ray clusters, beside their operators or with none",
         {"status", "forward", "diff", "rollout --image example.com/spark:4.1.2",
          "expose connect --host spark.example.com --tls-secret spark-tls --auth token"}}};
    for (const auto group :
         {viewing_commands, daily_commands, exposing_commands, rolling_commands, suspending_commands, setup_commands})
      std::ranges::move(group(), std::back_inserter(all));
    return all;
  }();
  return list;
}

std::vector<const Command*> children_of(const Command& parent) {
  std::vector<const Command*> children;
  for (const Command& command : all_commands()) {
    if (!command.path.empty() && command.path == (parent.path.empty() ? "" : parent.path + " ") + command.name())
      children.push_back(&command);
  }
  return children;
}

const Option* option_named(const Command& command, std::string_view name) {
  for (const std::vector<Option>* list : {&command.options, &global_options()}) {
    const auto found = std::ranges::find_if(
        *list, [&](const Option& option) { return !name.empty() && (option.name == name || option.letter == name); });
    if (found != list->end()) return &*found;
  }
  return nullptr;
}

const model::Kinds& all_kinds() {
  static const model::Kinds kinds{&connect::kind(),
                                  &ray::kind(),
                                  &apache::kind(),
                                  &kubeflow::application_kind(),
                                  &kubeflow::schedule_kind(),
                                  &rayservice::kind(),
                                  &rayjob::kind(),
                                  &deployment::deployment_kind(),
                                  &deployment::stateful_set_kind()};
  return kinds;
}

}  // namespace sparkops::cli
