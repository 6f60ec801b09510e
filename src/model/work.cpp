#include "sparkops/model/work.hpp"

#include <algorithm>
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

bool Work::hosts_application() const {
  return std::ranges::count(uses, UseType::Application, &Use::type) > 0;
}

Occupancy occupancy_of(const Work& work) {
  if (work.state == Work::State::Unknown) return Occupancy::Unknown;
  if (work.state == Work::State::Running || work.hosts_application()) return Occupancy::Busy;
  return work.unlisted.empty() && work.why_no_last_use.empty() ? Occupancy::Idle : Occupancy::Unknown;
}

void add_work(Work more, Work& work) {
  using enum Work::State;
  if (work.state != Running && (more.state != None || work.state == None)) {
    work.state = more.state;
    work.why = std::move(more.why);
  }
  std::ranges::move(more.items, std::back_inserter(work.items));
  std::ranges::move(more.uses, std::back_inserter(work.uses));
  std::ranges::move(more.unlisted, std::back_inserter(work.unlisted));
  if (more.last_use && (!work.last_use || more.last_use->idle.time < work.last_use->idle.time))
    work.last_use = std::move(more.last_use);
  if (!more.why_no_last_use.empty()) work.why_no_last_use = std::move(more.why_no_last_use);
}

void count_recent_use(Duration idle_for, Work& work) {
  if (work.state != Work::State::None) return;
  if (work.hosts_application()) {
    work.items.emplace_back("a Serve application");
  } else if (occupancy_of(work) == Occupancy::Unknown) {
    work.items.emplace_back("a use whose time is unknown");
  } else if (work.last_use && work.last_use->idle.time < idle_for) {
    const auto ago = std::chrono::floor<std::chrono::seconds>(work.last_use->idle.time);
    work.items.push_back(fmt::format("a use {} ago", format_duration(ago)));
  }
  if (!work.items.empty()) work.state = Work::State::Running;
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
