#include "sparkops/model/work.hpp"

#include <array>
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::model {

std::string_view name_of(UseType type) {
  constexpr std::array names{"session", "statement", "job", "stream", "driver", "actor", "application"};
  return names.at(static_cast<std::size_t>(type));
}

std::string brief_id(const std::string& id) {
  constexpr std::size_t uuid_size = 36;
  return id.size() == uuid_size && id[8] == '-' ? id.substr(0, 8) : id;
}

std::string last_use_of(const Use& session) {
  if (!session.idle) return "its last use is unknown";
  const auto time = std::chrono::floor<std::chrono::seconds>(session.idle->time);
  return fmt::format("last used {} ago{}", format_duration(time), session.idle->may_be_longer ? " or earlier" : "");
}

std::string describe(const Use& use) {
  std::string words(name_of(use.type));
  if (!use.name.empty()) words += " " + brief_id(use.name);
  if (!use.user.empty()) words += " of " + use.user;
  return use.type == UseType::Session ? fmt::format("{} ({})", words, last_use_of(use)) : words;
}

std::vector<std::string> losses_of(const Work& work) {
  std::vector<std::string> losses;
  for (const Use& use : work.uses) {
    if (!use.is_no_loss) losses.push_back(describe(use));
  }
  std::set<std::string> unlisted;
  for (const Unlisted& one : work.unlisted) unlisted.insert(fmt::format("{}s", name_of(one.type)));
  if (!unlisted.empty())
    losses.push_back("an unknown number of " + text::join({unlisted.begin(), unlisted.end()}, " and "));
  return losses;
}

}  // namespace sparkops::model
