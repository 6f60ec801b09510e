#include "cli/definition.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/manifest/yaml.hpp"

namespace sparkops::cli {
namespace {

std::string spelling_of(const Option& option) {
  return (option.letter.empty() ? "" : option.letter + ", ") + option.name +
         (option.value.empty() ? "" : " " + option.value);
}

std::string usage_of(const Command& command) {
  std::vector<std::string> words{"kubectl sparkops", command.path, command.run ? command.arguments : "COMMAND",
                                 "[flags]"};
  std::erase(words, "");
  return text::replace_all(text::join(words, " "), "[-- COMMAND] [flags]", "[flags] [-- COMMAND]");
}

std::string option_lines(const std::string& title, const std::vector<Option>& options) {
  std::string lines = options.empty() ? "" : "\n" + title + ":\n";
  for (const Option& option : options) lines += fmt::format("  {:<32} {}\n", spelling_of(option), option.help);
  return lines;
}

std::map<Section, std::vector<Option>> by_section(const std::vector<Option>& options) {
  std::map<Section, std::vector<Option>> sections;
  for (const Option& option : options) sections[option.section].push_back(option);
  return sections;
}

std::string sections_of(const std::vector<Option>& options, Help extent) {
  constexpr std::array titles{"Flags", "Selection", "Route", "TLS", "Login", "Safety", "Many resources", "Tuning"};
  std::string lines;
  for (const auto& [section, members] : by_section(options)) {
    lines += section == Section::Tuning && extent == Help::Usual
                 ? "\nAdd --help-all to see the tuning flags, which few runs need.\n"
                 : option_lines(titles.at(static_cast<std::size_t>(section)), members);
  }
  return lines;
}

std::string example_lines(const Command& command, const std::string& indent) {
  std::string lines;
  for (const std::string& example : command.examples) lines += indent + "kubectl sparkops " + example + "\n";
  return lines;
}

std::string option_table(const std::vector<Option>& options) {
  std::string table = options.empty() ? "" : "\n| Flag | Meaning |\n|---|---|\n";
  for (const auto& [section, members] : by_section(options)) {
    for (const Option& option : members)
      table += fmt::format("| `{}` | {} |\n", text::replace_all(spelling_of(option), "|", "\\|"), option.help);
  }
  return table;
}

}  // namespace

std::string help_text(const Command& command, Help extent) {
  std::string help = fmt::format("{}.\n\nUsage:\n  {}\n\nExamples:\n{}", command.summary, usage_of(command),
                                 example_lines(command, "  "));
  if (const auto children = children_of(command); !children.empty()) {
    help += "\nCommands:\n";
    for (const Command* child : children)
      help += fmt::format("  {:<12} {}\n", child->name(),
                          text::cut(text::replace_all(child->summary, ". ", "\n"), '\n').first);
  }
  help += sections_of(command.options, extent);
  return help + (command.path.empty()
                     ? option_lines("Flags of every command", global_options())
                     : "\nkubectl's connection flags work too; `kubectl sparkops --help` lists them.\n");
}

std::string reference_text() {
  std::string page = "# Commands\n\n<!-- Written by hack/generate.sh from the command definition. -->\n";
  for (const Command& command : all_commands()) {
    if (command.run)
      page += fmt::format("\n## {}\n\n{}.\n\n`{}`\n\n```sh\n{}```\n{}", command.path, command.summary,
                          usage_of(command), example_lines(command, ""), option_table(command.options));
  }
  return page + "\n## Flags of every command\n" + option_table(global_options());
}

std::string chart_rules_text() {
  return "# Written by hack/generate.sh from the table of rights.\n" +
         manifest::to_yaml(rbac::chart_rules(all_kinds()));
}

}  // namespace sparkops::cli
