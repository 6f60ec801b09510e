#pragma once

#include <functional>

#include "sparkops/commands/commands.hpp"

/// The one definition of the commands, from which parsing, help, completion and the reference all come.
namespace sparkops::cli {

/// What a command line says.
struct Invocation {
  kube::ConnectionFlags connection;
  StringMap settings;
  view::Format format = view::Format::Text;
  cluster::Selection selection;
  bool help = false;
  bool help_all = false;
  bool dry_run = false;
  bool wait = true;
  commands::DiffOptions diff;
  commands::StatusOptions status;
  std::optional<Duration> idle_for;
  commands::LogsOptions logs;
  commands::ForwardOptions forward;
  commands::RbacOptions rbac;
  expose::Options expose;
  rollout::Options rollout;
  int canaries = 0;
  commands::NodeChoice nodes;
  rollout::FollowOptions follow;
  Json default_changes = Json::object();
  std::string folder;
  std::string report_file;
};

enum class Values { None, Files, Namespaces, Nodes, Contexts, Groups, Resources, EndpointThenResources };

/// The headings of a command's help, in their order. Only --help-all and the reference show Tuning.
enum class Section { Main, Choosing, Route, Tls, Login, Safety, Fleet, Tuning };

struct Option {
  std::string name;    // "--namespace"
  std::string letter;  // "-n"
  std::string value;   // "NAME". Empty for a switch, which takes =true or =false.
  std::string help;
  std::function<void(Invocation&, const std::string&)> set;
  std::vector<std::string> choices;
  Values values = Values::None;
  Section section = Section::Main;
};

struct Command {
  std::string path;  // "rollout undo"
  std::string arguments;
  std::string summary;
  std::vector<std::string> examples;  // Each follows "kubectl sparkops ".
  std::vector<Option> options;
  std::function<int(commands::Context&, Invocation&)> run;  // Empty for one that only groups others.
  Values values = Values::None;
  std::vector<std::string> choices;

  /// What follows "--" is then a program's words, and not ours.
  [[nodiscard]] bool runs_a_program() const { return arguments.ends_with("[-- COMMAND]"); }
  [[nodiscard]] std::string name() const { return path.substr(path.rfind(' ') + 1); }
};

/// The first command is the root, `kubectl sparkops` itself.
const std::vector<Command>& all_commands();
std::vector<const Command*> children_of(const Command& parent);
const std::vector<Option>& global_options();
/// Finds the command's own option or a global one, by its name or its letter.
const Option* option_named(const Command& command, std::string_view name);
const model::Kinds& all_kinds();

/// The command that the words lead to, and the words that remain.
std::pair<const Command*, std::vector<std::string>> find_command(const std::vector<std::string>& words);
/// Throws Fault::Usage.
void parse(const Command& command, const std::vector<std::string>& words, Invocation& invocation);

enum class Help { Usual, WithTuning };
std::string help_text(const Command& command, Help extent);
std::string reference_text();
std::string chart_rules_text();
std::string completion_script(const std::string& shell);
/// In kubectl's protocol: a candidate on each line, then ":DIRECTIVE".
std::string complete(std::vector<std::string> words);

}  // namespace sparkops::cli
