#include <CLI/CLI.hpp>
#include <algorithm>

#include "cli/definition.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::cli {
namespace {

bool takes_next_word(const Option* option, const std::vector<std::string>& words, std::size_t index) {
  if (option == nullptr || option->value.empty() || index + 1 == words.size()) return false;
  return option->name != "--v" || text::to_integer(words[index + 1]);
}

[[noreturn]] void refuse_flag(const Command& command, const std::string& flag) {
  std::vector<std::string> names;
  for (const std::vector<Option>* list : {&command.options, &global_options()}) {
    for (const Option& option : *list) names.push_back(option.name);
  }
  throw Error(Fault::Usage, "", fmt::format("unknown flag {}{}", flag, text::suggestion(flag, names)));
}

/// Spells every flag as two words, "--name" and "=value". CLI11 2.1 reads "-n=x" and "--namespace=" otherwise than
/// kubectl does, and would take a value that starts with a dash for a flag.
std::vector<std::string> in_one_spelling(const Command& command, const std::vector<std::string>& words) {
  std::vector<std::string> spelt;
  bool flags_ended = false;
  for (std::size_t index = 0; index < words.size(); ++index) {
    const std::string& word = words[index];
    if (flags_ended || word.size() < 2 || word[0] != '-') {
      spelt.push_back("=" + word);
    } else if (word == "--") {
      flags_ended = true;
    } else {
      const std::size_t name_size = word[1] == '-' ? std::min(word.find('='), word.size()) : 2;
      const Option* option = option_named(command, word.substr(0, name_size));
      if (option == nullptr) refuse_flag(command, word.substr(0, name_size));
      std::string value = word.substr(name_size);
      if (value.empty() && takes_next_word(option, words, index)) value = "=" + words[++index];
      if (value.empty() && option->name == "--v") value = "1";
      if (value.empty() && !option->value.empty()) throw Error(Fault::Usage, "", option->name + " needs a value");
      if (value.empty()) value = "true";
      spelt.insert(spelt.end(), {option->name, value.starts_with('=') ? value : "=" + value});
    }
  }
  return spelt;
}

void set_option(const Option& option, std::string value, Invocation& invocation) {
  std::vector<std::string> choices = option.choices;
  if (option.value.empty()) {
    value = text::lower(value);
    if (text::is_one_of(value, {"1", "t", "0", "f"})) value = value == "1" || value == "t" ? "true" : "false";
    if (choices.empty()) choices = {"true", "false"};
  }
  if (!choices.empty() && std::ranges::find(choices, value) == choices.end())
    throw Error(Fault::Usage, "",
                fmt::format("{} must be one of {}, and is \"{}\"", option.name, text::join(choices), value));
  option.set(invocation, value);
}

}  // namespace

std::pair<const Command*, std::vector<std::string>> find_command(const std::vector<std::string>& words) {
  const Command* command = &all_commands().front();
  std::vector<std::string> rest;
  bool descending = true;
  for (std::size_t index = 0; index < words.size(); ++index) {
    const std::vector<const Command*> children = descending ? children_of(*command) : std::vector<const Command*>();
    if (const auto child = std::ranges::find(children, words[index], &Command::name); child != children.end()) {
      command = *child;
      continue;
    }
    rest.push_back(words[index]);
    descending = descending && words[index].starts_with('-') && words[index] != "--";
    if (takes_next_word(option_named(*command, words[index]), words, index)) rest.push_back(words[++index]);
  }
  return {command, std::move(rest)};
}

void parse(const Command& command, const std::vector<std::string>& words, Invocation& invocation) {
  CLI::App app;
  app.set_help_flag();
  const auto add = [&](const std::string& name, const std::function<void(const std::string&)>& take) {
    const auto take_all = [take](const CLI::results_t& values) {
      for (const std::string& value : values) take(value.substr(1));
      return true;
    };
    return app.add_option(name, take_all)->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  };
  for (const std::vector<Option>* list : {&command.options, &global_options()}) {
    for (const Option& option : *list)
      add(option.name, [&](const std::string& value) { set_option(option, value, invocation); })
          ->expected(1)
          ->allow_extra_args(false);
  }
  add("words", [&](const std::string& word) { invocation.selection.words.push_back(word); })
      ->expected(0, -1)
      ->allow_extra_args();
  const auto end = command.runs_a_program() ? std::ranges::find(words, "--") : words.end();
  if (end != words.end()) {
    invocation.forward.program = {end + 1, words.end()};
    if (invocation.forward.program.empty()) throw Error(Fault::Usage, "", "a command must follow --");
  }
  std::vector<std::string> spelt = in_one_spelling(command, {words.begin(), end});
  std::ranges::reverse(spelt);
  try {
    app.parse(spelt);
  } catch (const CLI::Error& error) {
    throw Error(Fault::Usage, "", error.what());
  }
}

}  // namespace sparkops::cli
