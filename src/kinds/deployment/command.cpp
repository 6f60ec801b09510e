#include "kinds/deployment/command.hpp"

#include <algorithm>
#include <array>
#include <iterator>
#include <sstream>

#include "sparkops/base/text.hpp"

namespace sparkops::deployment {
namespace {

using spark::Front;

constexpr std::array<std::pair<std::string_view, Front>, 4> markers{{{"start-connect-server.sh", Front::Connect},
                                                                     {"SparkConnectServer", Front::Connect},
                                                                     {"start-thriftserver.sh", Front::Thrift},
                                                                     {"HiveThriftServer2", Front::Thrift}}};

/// Quotes are dropped, and not honoured: no setting that we need has a space in it.
std::vector<std::string> words_of(const Json& container) {
  std::string line =
      text::join(json::strings(container, "command"), " ") + " " + text::join(json::strings(container, "args"), " ");
  std::erase_if(line, [](char character) { return text::contains("\"'\\", {&character, 1}); });
  std::ranges::replace(line, ';', ' ');
  std::istringstream stream(line);
  return {std::istream_iterator<std::string>(stream), {}};
}

std::string expanded(std::string word, const Json& container) {
  for (const Json& variable : json::list(container, "env")) {
    if (!variable.contains("value")) continue;
    const std::string name = json::text(variable, "name");
    const std::string value = json::text(variable, "value");
    for (const std::string& spelling : {"$(" + name + ")", "${" + name + "}"})
      word = text::replace_all(word, spelling, value);
    word = text::replace_all(word, "$" + name + "/", value + "/");
    if (word.ends_with("$" + name)) word.replace(word.size() - name.size() - 1, std::string::npos, value);
  }
  return word;
}

void take_option(const std::string& option, const std::string& value, const Json& container, Command& command) {
  const auto [key, setting] = text::cut(expanded(value, container), '=');
  if (option == "--conf") command.conf[key] = setting;
  if (option == "--hiveconf") command.conf["spark." + key] = setting;
  if (option == "--master") command.master = value;
  if (option == "--properties-file") command.properties_file = expanded(value, container);
}

}  // namespace

Command read_command(const Json& container) {
  Command command;
  const std::vector<std::string> words = words_of(container);
  for (std::size_t index = 0; index < words.size(); ++index) {
    const std::string& word = words[index];
    for (const auto& [marker, front] : markers) {
      if (command.front != Front::None || !word.ends_with(marker)) continue;
      command.front = front;
      command.marker = marker;
    }
    if (!word.starts_with("--")) continue;
    const auto [option, value] = text::cut(word, '=');
    if (option != word || index + 1 < words.size())
      take_option(option, option != word ? value : words[index + 1], container, command);
  }
  if (!command.master.empty()) command.conf["spark.master"] = expanded(command.master, container);
  return command;
}

Json made_local(Json container, const Command& command) {
  const std::string& found = command.master.empty() ? command.marker : command.master;
  int edits = 0;
  for (const char* list : {"command", "args"}) {
    Json::array_t edited;
    for (std::string word : json::strings(container, list)) {
      const std::size_t at = word.find(found);
      const bool is_script = word.find_first_of(" \n") != std::string::npos;
      if (at != std::string::npos) edits += word.find(found, at + 1) == std::string::npos ? 1 : 2;
      if (at != std::string::npos && !command.master.empty()) word.replace(at, found.size(), "local");
      if (at != std::string::npos && command.master.empty() && is_script)
        word.insert(at + found.size(), " --master local");
      edited.emplace_back(word);
      if (at != std::string::npos && command.master.empty() && !is_script)
        edited.insert(edited.end(), {"--master", "local"});
    }
    if (!edited.empty()) container[list] = std::move(edited);
  }
  return edits == 1 && !found.empty() && read_command(container).master == "local" ? container : Json();
}

}  // namespace sparkops::deployment
