#include "sparkops/cli/cli.hpp"

#include <ostream>

#include "cli/definition.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::cli {
namespace {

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
  if (!command.run && !words.empty() && !words[0].starts_with('-')) refuse_stray_words(command, words);
  Invocation given;
  parse(command, words, given);
  if (!given.help) refuse_stray_words(command, given.selection.words);
  if (given.help || !command.run) {
    console.out() << help_text(command);
    return 0;
  }
  try {
    context.emplace(console, all_kinds(), given.connection, given.settings, given.format);
  } catch (const Error& error) {
    throw Error(Fault::Usage, "", error.cause());
  }
  const int code = command.run(*context, given);
  if (!console.out().flush() && errno != EPIPE) throw Error(Fault::Failed, "", "cannot write the output");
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
  if (first == "__complete" || first == "__reference") {
    console.out() << (first == "__complete" ? complete({arguments.begin() + 1, arguments.end()}) : reference_text());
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
