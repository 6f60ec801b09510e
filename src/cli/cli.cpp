#include "sparkops/cli/cli.hpp"

#include <algorithm>
#include <ostream>

#include "cli/definition.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/platform/terminal.hpp"

namespace sparkops::cli {
namespace {

/// The first word after the global flags, which is a flag itself where that one is unknown.
std::vector<std::string>::const_iterator first_word(const std::vector<std::string>& words) {
  auto word = words.begin();
  for (; word != words.end(); ++word) {
    const Option* option = option_named(all_commands().front(), text::cut(*word, '=').first);
    if (option == nullptr) break;
    if (!option->value.empty() && !text::contains(*word, "=") && word + 1 != words.end()) ++word;
  }
  return word;
}

/// Throws a usage error with the corrected command line, where the user left out the parent command ("undo") or typed
/// kubectl's name ("port-forward").
void lead_to_right_command(const std::vector<std::string>& words) {
  const auto word = first_word(words);
  if (word == words.end()) return;
  const std::string& typed = *word;
  const StringMap aliases{{"port-forward", "forward"}, {"rollback", "undo"}};
  const auto meant =
      std::ranges::find(all_commands(), aliases.contains(typed) ? aliases.at(typed) : typed, &Command::name);
  if (typed.empty() || meant == all_commands().end()) return;
  std::string line = "kubectl sparkops " + meant->path;
  for (const std::string& other : words) line += &other == &typed ? "" : " " + text::shell_quote(other);
  throw Error(Fault::Usage, "", fmt::format("unknown command \"{}\"; did you mean {}?", typed, meant->path),
              "Run: " + line);
}

void refuse_stray_words(const Command& command, const std::vector<std::string>& words) {
  if (words.empty() || !command.arguments.empty()) return;
  std::vector<std::string> names;
  for (const Command* child : children_of(command)) names.push_back(child->name());
  throw Error(Fault::Usage, "",
              fmt::format("{} \"{}\"{}", names.empty() ? "unexpected argument" : "unknown command", words[0],
                          text::suggestion(words[0], names)));
}

int execute(const Command& command, const std::vector<std::string>& words, const Console& console,
            std::optional<commands::Context>& context) {
  if (command.path.empty()) lead_to_right_command(words);
  if (const auto word = first_word(words); !command.run && word != words.end() && !word->starts_with('-'))
    refuse_stray_words(command, {*word});
  Invocation given;
  parse(command, words, given);
  const bool wants_help = given.help || given.help_all;
  if (!wants_help) refuse_stray_words(command, given.selection.words);
  if (wants_help || !command.run) {
    console.out() << help_text(command, given.help_all ? Help::WithTuning : Help::Usual);
    return 0;
  }
  try {
    context.emplace(console, all_kinds(), given.connection, given.settings, given.format);
  } catch (const Error& error) {
    throw Error(Fault::Usage, "", error.cause());
  }
  const int code = command.run(*context, given);
  if (!console.out().flush() && !platform::reader_has_gone()) throw Error(Fault::Failed, "", "cannot write the output");
  return code;
}

/// The one place where errors become exit codes. For `diff`, 1 means "different".
template <typename Work>
int reporting_errors(const Command& command, const Console& console, const Work& work) {
  const int failure = command.path == "diff" ? 2 : 1;
  try {
    return work();
  } catch (const Error& error) {
    const bool is_usage = error.fault() == Fault::Usage;
    console.error(error.what(),
                  is_usage && error.hint().empty()
                      ? fmt::format("See `kubectl sparkops {}--help`.", command.path.empty() ? "" : command.path + " ")
                      : error.hint());
    return is_usage ? 2 : failure;
  } catch (const std::exception& error) {
    console.error(error.what());
    return failure;
  }
}

}  // namespace

int run(const std::vector<std::string>& arguments, const Console& console) {
  const std::string first = arguments.empty() ? "" : arguments.front();
  if (text::is_one_of(first, {"__complete", "__reference", "__chart-rules"})) {
    if (first == "__complete") console.out() << complete({arguments.begin() + 1, arguments.end()});
    if (first == "__reference") console.out() << reference_text();
    if (first == "__chart-rules") console.out() << chart_rules_text();
    return 0;
  }
  std::vector<std::string> words = arguments;
  if (first == "help") words.front() = "--help";
  if (first == "--version") words.front() = "version";
  const auto found = find_command(words);
  const Command& command = *found.first;
  std::optional<commands::Context> context;
  const int code = reporting_errors(command, console, [&] { return execute(command, found.second, console, context); });
  return reporting_errors(command, console, [&] {
    if (context) context->write_metrics(code);
    return code;
  });
}

}  // namespace sparkops::cli
