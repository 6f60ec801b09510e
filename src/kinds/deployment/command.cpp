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
  if (option == "--master") command.conf["--master"] = expanded(value, container);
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
  if (auto master = command.conf.extract("--master")) command.conf["spark.master"] = master.mapped();
  return command;
}

Json with_settings(Json container, const Command& command, const spark::Conf& settings) {
  std::vector<std::string> added;
  for (const auto& [key, value] : settings) added.insert(added.end(), {"--conf", key + "=" + value});
  int markers_found = 0;
  for (const char* list : {"command", "args"}) {
    Json::array_t edited;
    for (std::string word : json::strings(container, list)) {
      // Of two settings the later wins, and ours can be placed only before the others.
      for (const auto& [key, value] : settings) word = text::replace_all(word, key + "=", key + ".replaced=");
      const std::size_t at = word.find(command.marker);
      const bool is_script = word.find_first_of(" \n") != std::string::npos;
      if (at != std::string::npos) markers_found += word.find(command.marker, at + 1) == std::string::npos ? 1 : 2;
      if (at != std::string::npos && is_script) {
        const std::size_t end = std::min(word.find_first_of(" \t\n;", at), word.size());
        word.insert(end, " " + text::join(added, " "));
      }
      edited.emplace_back(word);
      if (at != std::string::npos && !is_script) edited.insert(edited.end(), added.begin(), added.end());
    }
    if (!edited.empty()) container[list] = std::move(edited);
  }
  const bool has_all = std::ranges::includes(read_command(container).conf, settings);
  return markers_found == 1 && !command.marker.empty() && has_all ? container : Json();
}

}  // namespace sparkops::deployment
