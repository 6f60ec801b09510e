#include "kinds/connect/arguments.hpp"

#include <optional>

#include "sparkops/base/text.hpp"

namespace sparkops::connect {
namespace {

constexpr std::string_view conf_option = " --conf ";

bool ends_setting(std::string_view rest) {
  return text::trim(rest).empty() || rest.starts_with(conf_option);
}

struct ShellWord {
  std::string value;
  std::size_t size = 0;  // In the command.
  std::string unquoted;  // The characters that the shell is free to act on.
};

/// The first word, as a shell unquotes it. Empty when a quote is left open.
std::optional<ShellWord> first_word(std::string_view command) {
  ShellWord word;
  char quote = 0;
  for (std::size_t& at = word.size; at < command.size() && (quote != 0 || command[at] != ' '); ++at) {
    const char character = command[at];
    const bool escapes = character == '\\' && at + 1 < command.size() &&
                         (quote == 0 || (quote == '"' && text::contains("\"\\$`", command.substr(at + 1, 1))));
    if (escapes) {
      word.value += command[++at];
    } else if (character == quote) {
      quote = 0;
    } else if (quote == 0 && (character == '\'' || character == '"')) {
      quote = character;
    } else {
      word.value += character;
      if (quote == 0) word.unquoted += character;
    }
  }
  return quote == 0 ? std::optional(word) : std::nullopt;
}

ShellWord next_setting(std::string_view rest, const spark::Conf& expected) {
  if (const auto found = expected.find(std::string(rest.substr(0, rest.find('=')))); found != expected.end()) {
    const std::string literal = found->first + "=" + found->second;
    if (rest.starts_with(literal) && ends_setting(rest.substr(literal.size()))) return {literal, literal.size()};
  }
  if (const auto word = first_word(rest); word && ends_setting(rest.substr(word->size))) return *word;
  const std::string_view unquoted = rest.substr(0, rest.find(conf_option));
  return {std::string(unquoted), unquoted.size()};
}

/// The kubelet expands each $(NAME) before a shell sees it.
std::string without_references(std::string text) {
  for (std::size_t at = text.find("$("); at != std::string::npos; at = text.find("$(", at + 1)) {
    const std::size_t end = text.find_first_of(" ()|&;<>`", at + 2);
    if (end != std::string::npos && text[end] == ')') text.replace(at, end + 1 - at, "$");
  }
  return text;
}

void add_setting(spark::Conf& conf, std::string_view assignment) {
  auto [key, value] = text::cut(assignment, '=');
  conf[key] = std::move(value);
}

}  // namespace

bool has_shell_string(const Json& container) {
  return json::list(container, "args").size() == 1;
}

bool has_unquoted_settings(const Json& container) {
  return has_shell_string(container) &&
         !text::contains_any(json::strings(container, "args").at(0), {" --conf '", " --conf \""});
}

bool is_one_shell_word(std::string_view text) {
  // The space is for a last backslash to escape.
  const std::string expanded = without_references(std::string(text));
  const auto word = first_word(expanded + " ");
  return word && word->size == expanded.size() && word->unquoted.find_first_of("\t\n|&;()<>`") == std::string::npos;
}

spark::Conf parse_shell_string(std::string_view command, const spark::Conf& expected) {
  spark::Conf conf;
  for (std::size_t at = command.find(conf_option); at != std::string_view::npos; at = command.find(conf_option)) {
    command.remove_prefix(at + conf_option.size());
    const ShellWord setting = next_setting(command, expected);
    add_setting(conf, setting.value);
    command.remove_prefix(setting.size);
  }
  return conf;
}

spark::Conf live_settings(const Json& container, const spark::Conf& expected) {
  const std::vector<std::string> arguments = json::strings(container, "args");
  if (arguments.size() == 1) return parse_shell_string(arguments.front(), expected);
  spark::Conf conf;
  for (std::size_t index = 0; index + 1 < arguments.size(); index += 2) {
    if (arguments[index] == "--conf") {
      add_setting(conf, arguments[index + 1]);
    } else if (arguments[index] != "--master") {
      conf[arguments[index]] = arguments[index + 1];
    }
  }
  return conf;
}

}  // namespace sparkops::connect
