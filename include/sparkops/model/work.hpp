#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "sparkops/base/time.hpp"

namespace sparkops::model {

enum class UseType { Session, Statement, Job, Stream, Driver, Actor, Application };

/// One thing that someone has open or running on a server. A field is empty where the server does not say.
struct Use {
  UseType type = UseType::Job;
  std::string name;
  std::string user;
  std::string session;
  std::string state;
  std::optional<Duration> age;
  std::string detail;
  bool awaited = true;  // A rollout waits for this use, and simply ends the others.
};

/// Uses that could not be listed, or not in full.
struct Unlisted {
  UseType type = UseType::Job;
  std::string why;
};

/// What a restart of a server would interrupt.
struct Work {
  enum class State { None, Running, Unknown };
  State state = State::Unknown;    // Whether there is work that a rollout waits for.
  std::vector<std::string> items;  // That work in words: "Spark job 0", "detached actor keeper".
  /// Unknown: the cause. None: empty if the server said so itself, and otherwise the evidence.
  std::string why;
  std::vector<Use> uses;
  std::vector<Unlisted> unlisted;
};

/// What a rollout knows that it need not wait for.
struct Waiver {
  std::set<std::string> applications;  // The applications that the rollout will deploy again.
  /// A route has stopped sending calls to this server, so a result that is not on its way can never be fetched.
  bool unfetched_results = false;
  std::set<std::string> actors;  // The user lets them end: by name, by class, or all by "*".

  [[nodiscard]] bool ends_actor(const std::string& name, const std::string& class_name) const {
    return actors.contains("*") || actors.contains(name) || actors.contains(class_name);
  }
};

std::string_view name_of(UseType type);

}  // namespace sparkops::model
